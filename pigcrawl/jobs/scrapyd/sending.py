"""Saving a job in the catalog, and putting what is left of it into the nodes' queues."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, select, update

from pigcrawl.crawl.job.starting import JobSelector, Start, check, headline, start_job
from pigcrawl.crawl.job.tickets import Ticket
from pigcrawl.crawl.scope import Scope
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.jobs.scrapyd import splitting
from pigcrawl.jobs.scrapyd.nodes import Node, NodeError
from pigcrawl.params import MODES, WideArguments
from pigcrawl.seeds.seeds import REPOSITORY_FORM, read_seeds, repository_seed, without_login
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import claims, jobs, parts
from pigcrawl.store.catalog.crawls.jobs import QUEUED, Job
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.home import Home

_NOT_RUN = "Not run: "
_STATE = tuple(models.jobs.c["status", "scrapyd_id", "finished_at"])


@dataclass(frozen=True)
class Waiting:
    """A job or a part that a node has yet to start."""

    job_id: int
    spider: str
    node: Node
    scrapyd_id: str
    #: The `status` and `finished_at` to go back to if it never starts.
    before: dict[str, Any]


class Sending:
    """Raises PigcrawlError if nothing can be sent. While it is open, what is `waiting` counts as running."""

    def __init__(
        self, home: Home, mode: str, arguments: Mapping[str, Any], settings: Mapping[str, Any], nodes: Sequence[str]
    ) -> None:
        self._arguments = parsed = MODES[mode].parse(arguments)
        check(parsed)
        given = read_seeds(parsed, repository_seed, REPOSITORY_FORM) if mode == "repo" else read_seeds(parsed)
        for seed in given.seeds:
            if seed.login or seed.written or (seed.repository and seed.repository.login):
                raise ArgumentError(
                    f"the seed {without_login(seed.name)} has a password or a session id, which is not sent to scrapyd:"
                    " crawl it here, or give cookies"
                )
        #: What the user should hear first.
        self.lines: list[str] = []
        self.waiting: list[Waiting] = []
        self._nodes = self._alive([Node(each) for each in nodes])
        home, settings = Home.find(home.root, {**home.settings(), **settings}), dict(settings)
        self._wish = JobSelector(_job_id(settings, "PIGCRAWL_RETRY_JOB"), _job_id(settings, "PIGCRAWL_RESUME_JOB"))
        # A node has the database's password itself. Without a database it is on this machine, and is told the rest.
        self._settings = {name: value for name, value in settings.items() if name not in home.settings()}
        self._settings |= {} if home.database_url else home.settings()
        with ExitStack() as opened, storage_errors(home):
            self.catalog = opened.enter_context(closing(Catalog(home, create=True)))
            pairing.vault_of(self.catalog, settings.get("PIGCRAWL_VAULT_DEPTH")).close()
            self._claim = claims.JobClaim(self.catalog, mode, [seed.name for seed in given.seeds], parsed.defining())
            opened.callback(self._claim.close)
            start = start_job(self._claim, parsed, given, self._wish, to_send=True)
            self.job_id = start.job.id
            self._send(self._divided(start))
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def forget(self, waiting: Waiting) -> None:
        """It waits no more."""
        self.waiting.remove(waiting)
        with storage_errors(self.catalog.home):
            self._claim.session.release(jobs.sender_lock(waiting.job_id))

    def give_up(self, waiting: Waiting, why: str) -> bool:
        """Leave it as it was. Returns False if it has started after all, or has been sent elsewhere."""
        as_sent = update(models.jobs).filter_by(id=waiting.job_id, status=QUEUED, scrapyd_id=waiting.scrapyd_id)
        with self.catalog.writing() as connection:
            count = connection.execute(as_sent.values(**waiting.before, obstacles=[f"{_NOT_RUN}{why}."])).rowcount
            if (whole := parts.whole(connection, waiting.job_id)) != waiting.job_id:
                claims.conclude(connection, whole)
        return bool(count)

    def _alive(self, nodes: list[Node]) -> list[Node]:
        problems = {}
        for name, node in {node.name: node for node in nodes}.items():
            try:
                node.check()
            except NodeError as error:
                problems[name] = str(error)
        if not (alive := [node for node in nodes if node.name not in problems]):
            raise NodeError("; ".join(problems.values()))
        self.lines += [f"Left out: {problem}." for problem in problems.values()]
        return alive

    def _divided(self, start: Start) -> Job:
        arguments, job = self._arguments, jobs.find(self.catalog, start.job.id)
        scope = Scope(arguments.scope, [seed.url for seed in start.seeds], job.prefixes)
        notes = start.notes if isinstance(arguments, WideArguments) else []
        self.lines = [headline(job, scope, is_resumed=start.is_resumed), *notes, *self.lines]
        is_new = job.status == "stopped" and not (job.counts or job.parts or job.part_of)
        may_meet = arguments.scope == "any" or job.mode == "topic"
        groups = splitting.groups(start.seeds, 1 if may_meet else len(self._nodes)) if is_new else []
        if is_new and may_meet and self._nodes[1:]:
            self.lines.append("It runs on one node, since parts of it could come upon the same sites.")
        with self.catalog.writing() as connection:
            if groups[1:]:
                # It may have been sent before, to a node that never started it.
                claims.reopen(connection, job, {"status": "stopped", "scrapyd": None, "scrapyd_id": None})
                splitting.add_parts(connection, job, groups)
            notes = list(dict.fromkeys([*start.job.notes, *start.notes]))
            connection.execute(update(models.jobs).filter_by(id=job.id).values(notes=notes))
        # The node needs this lock.
        self._claim.session.release(self._claim.key)
        return jobs.find(self.catalog, job.id)

    def _send(self, job: Job) -> None:
        busy = [part["scrapyd"] for part in job.parts if part["status"] == "running"]
        for number, part_id in enumerate(job.ids):
            # Whatever a node does to it after this is noticed when it is queued.
            with self.catalog.reading() as connection:
                row = connection.execute(select(*_STATE).filter_by(id=part_id)).one()
            part, options = jobs.find(self.catalog, part_id), splitting.options_of(job.options, number, len(job.ids))
            is_due = not job.parts or self._wish.retried_job or claims.can_go_on(self.catalog, part, options)
            is_ours = (
                is_due and part.status != "running" and claims.take(self._claim.session, jobs.sender_lock(part_id))
            )
            if is_ours and (waiting := self._still_waiting(part, row) or self._queue(part, row, options, busy)):
                busy.append(waiting.node.name)
        if job.parts:
            with self.catalog.writing() as connection:
                claims.conclude(connection, job.id)

    def _still_waiting(self, job: Job, row: Row[Any]) -> Waiting | None:
        """An earlier command may have left it in a queue."""
        node = next((node for node in self._nodes if node.name == job.scrapyd), None)
        with suppress(NodeError):
            if row.status == QUEUED and node and node.has(row.scrapyd_id):
                self.waiting.append(Waiting(job.id, job.mode, node, row.scrapyd_id, {"status": "stopped"}))
                return self.waiting[-1]
        return None

    def _queue(self, job: Job, row: Row[Any], options: dict[str, Any], busy: list[str]) -> Waiting | None:
        """On the node that is least `busy`, and of those the one that had it before. None if it has changed."""
        names = [node.name for node in self._nodes]
        refuser = job.scrapyd if any(line.startswith(_NOT_RUN) for line in job.obstacles) else None
        willing = [node for node in self._nodes if node.name != refuser] or self._nodes
        node = min(willing, key=lambda n: (busy.count(n.name) / names.count(n.name), n.name != job.scrapyd))
        before = {"status": job.status, "finished_at": row.finished_at}
        waiting = Waiting(job.id, job.mode, node, secrets.token_hex(16), before)
        values = {"status": QUEUED, "finished_at": None, "scrapyd": node.name, "scrapyd_id": waiting.scrapyd_id}
        told = {"options": options, "obstacles": [f"It waits for its turn on {node.name}."], "addon": self._addon()}
        try:
            with self.catalog.writing() as connection:
                is_as_read = (column.is_not_distinct_from(value) for column, value in zip(_STATE, row, strict=True))
                claims.reopen(connection, job, values | told, *is_as_read)
                settings = {"PIGCRAWL_TICKET": Ticket(changes.token(connection), job.id, waiting.scrapyd_id)}
        except NotFoundError:
            self._claim.session.release(jobs.sender_lock(job.id))
            return None
        retry = {"PIGCRAWL_RETRY_JOB": job.id} if self._wish.retried_job else {}
        self.waiting.append(waiting)
        self.lines.append(f"{f'Its part {job.id}' if job.part_of else 'It'} goes into the queue of {node.name}.")
        try:
            node.schedule(job.mode, waiting.scrapyd_id, self._settings | settings | retry)
        except NodeError as error:
            if self.give_up(waiting, str(error)) and not job.part_of:
                raise
        return waiting

    def _addon(self) -> bytes | None:
        """Only a node on this machine can read the file."""
        path = getattr(self._arguments, "addon", None)
        return path.expanduser().read_bytes() if path and self.catalog.database.is_shared else None


def _job_id(settings: dict[str, Any], name: str) -> int:
    """It is taken out of the settings: each part has an id of its own."""
    if not str(given := settings.pop(name, 0)).isdecimal():
        raise ArgumentError(f"wrong {name} {given!r}: give a job's id")
    return int(given)
