"""Saving a job in the catalog, and putting what is left of it into the nodes' queues."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, update

from pigcrawl.crawl.scope import Scope
from pigcrawl.crawl.seeds import REPOSITORY_FORM, read_seeds, repository_seed, without_login
from pigcrawl.crawl.starting import Start, Wish, check, headline, start_job
from pigcrawl.crawl.tickets import Ticket
from pigcrawl.errors import ArgumentError
from pigcrawl.jobs.scrapyd import splitting
from pigcrawl.jobs.scrapyd.nodes import Node, NodeError
from pigcrawl.params import MODES, WideArguments
from pigcrawl.store import changes, claims, jobs, models, pairing
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.home import Home
from pigcrawl.store.jobs import QUEUED, Job


@dataclass(frozen=True)
class Waiting:
    """A job or a part that a node has yet to start."""

    job_id: int
    key: str
    spider: str
    node: Node
    scrapyd_id: str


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
        self._wish = Wish(_job_id(settings, "PIGCRAWL_RETRY_JOB"), _job_id(settings, "PIGCRAWL_RESUME_JOB"))
        # A node has the database's password itself. Without a database it is on this machine, and is told the rest.
        self._settings = {name: value for name, value in settings.items() if name not in home.settings()}
        self._settings |= {} if home.database_url else home.settings()
        self.catalog = Catalog(home, create=True)
        pairing.vault_of(self.catalog, settings.get("PIGCRAWL_VAULT_DEPTH")).close()
        self._claim = claims.Claim(self.catalog, mode, [seed.name for seed in given.seeds], parsed.defining())
        try:
            with storage_errors(home):
                start = start_job(self._claim, parsed, given, self._wish, to_send=True)
                self.job_id = start.job.id
                self._send(self._divided(start))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._claim.release()
        self.catalog.close()

    def forget(self, waiting: Waiting) -> None:
        """It waits no more."""
        self.waiting.remove(waiting)
        with storage_errors(self.catalog.home):
            self._claim.session.release(jobs.sender_lock(waiting.key))

    def give_up(self, waiting: Waiting, why: str) -> bool:
        """Leave it stopped. Returns False if it has started after all, or has been sent elsewhere."""
        as_sent = update(models.jobs).filter_by(id=waiting.job_id, status=QUEUED, scrapyd_id=waiting.scrapyd_id)
        with self.catalog.writing() as connection:
            count = connection.execute(as_sent.values(status="stopped", obstacles=[f"Stopped: {why}."])).rowcount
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
        is_new = not (start.is_resumed or job.part_of)
        may_meet = arguments.scope == "any" or job.found_seeds
        groups = splitting.groups(start.seeds, 1 if may_meet else len(self._nodes)) if is_new else []
        if is_new and may_meet and self._nodes[1:]:
            self.lines.append("It runs on one node, since parts of it could come upon the same sites.")
        with self.catalog.writing() as connection:
            if groups[1:]:
                splitting.add_parts(connection, job, groups)
            notes = list(dict.fromkeys([*start.job.notes, *start.notes]))
            connection.execute(update(models.jobs).filter_by(id=job.id).values(notes=notes))
        # The node needs this lock.
        self._claim.session.release(self._claim.key)
        return jobs.find(self.catalog, job.id)

    def _send(self, job: Job) -> None:
        parts = [jobs.find(self.catalog, part) for part in job.ids]
        busy = [part.scrapyd for part in parts if part.status == "running"]
        for number, part in enumerate(parts):
            options = splitting.options_of(job.options, number, len(parts))
            is_due = not job.parts or self._wish.retried_job or claims.can_go_on(self.catalog, part, options)
            if is_due and part.status != "running":
                busy.append(self._queue(part, options, busy))
        if job.parts:
            with self.catalog.writing() as connection:
                claims.conclude(connection, job.id)

    def _queue(self, job: Job, options: dict[str, Any], busy: list[str | None]) -> str | None:
        """Returns its node's name. That is the least `busy`, and of those the one that had it before."""
        with self.catalog.reading() as connection:
            key, status = connection.execute(select(*models.jobs.c["key", "status"]).filter_by(id=job.id)).one()
            token = changes.token(connection)
        if not claims.take(self._claim.session, jobs.sender_lock(key)):
            return job.scrapyd
        names = [node.name for node in self._nodes]
        if status == QUEUED and job.scrapyd in names and job.scrapyd_id:
            with suppress(NodeError):
                if (node := self._nodes[names.index(job.scrapyd)]).has(job.scrapyd_id):
                    self.waiting.append(Waiting(job.id, key, job.mode, node, job.scrapyd_id))
                    return node.name
        node = min(self._nodes, key=lambda n: (busy.count(n.name) / names.count(n.name), n.name != job.scrapyd))
        waiting = Waiting(job.id, key, job.mode, node, secrets.token_hex(16))
        row: dict[str, Any] = {
            "status": QUEUED,
            "scrapyd": node.name,
            "scrapyd_id": waiting.scrapyd_id,
            "options": options,
        }
        row |= {"obstacles": [f"It waits for its turn on {node.name}."], "addon": self._addon()}
        with self.catalog.writing() as connection:
            claims.reopen(connection, job, row)
        own = {"PIGCRAWL_TICKET": Ticket(token, job.id, waiting.scrapyd_id)}
        retry = {"PIGCRAWL_RETRY_JOB": job.id} if self._wish.retried_job else {}
        self.waiting.append(waiting)
        self.lines.append(f"{f'Its part {job.id}' if job.part_of else 'It'} goes to {node.name}.")
        try:
            node.schedule(job.mode, waiting.scrapyd_id, self._settings | own | retry)
        except NodeError as error:
            if self.give_up(waiting, str(error)) and not job.part_of:
                raise
        return node.name

    def _addon(self) -> bytes | None:
        """Only a node on this machine can read the file."""
        path = getattr(self._arguments, "addon", None)
        return path.expanduser().read_bytes() if path and self.catalog.database.is_shared else None


def _job_id(settings: dict[str, Any], name: str) -> int:
    """It is taken out of the settings: each part has an id of its own."""
    if not str(given := settings.pop(name, 0)).isdecimal():
        raise ArgumentError(f"wrong {name} {given!r}: give a job's id")
    return int(given)
