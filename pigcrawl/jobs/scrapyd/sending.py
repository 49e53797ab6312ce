"""Saving a job in the catalog, and putting what is left of it into the nodes' queues."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any

from pigcrawl.crawl.job.starting import JobSelector, Start, start_job
from pigcrawl.crawl.job.tickets import Ticket
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.jobs.policies import policy_of
from pigcrawl.jobs.scrapyd import splitting
from pigcrawl.jobs.scrapyd.nodes import Node, NodeError
from pigcrawl.params import MODES
from pigcrawl.seeds.seeds import Seed, without_login
from pigcrawl.store.catalog import changes
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import claims, jobs, queue
from pigcrawl.store.catalog.crawls.jobs import QUEUED, Job
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.home import Home

_NOT_RUN = "Not run: "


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
    """One job on its way to scrapyd. While this is open, what is `waiting` counts as running. Raises PigcrawlError."""

    def __init__(
        self, home: Home, mode: str, arguments: Mapping[str, Any], settings: Mapping[str, Any], nodes: Sequence[str]
    ) -> None:
        self._arguments = parsed = MODES[mode].parse(arguments)
        policy = policy_of(mode, parsed)
        policy.check()
        given = policy.read_seeds()
        for seed in given.seeds:
            if seed.has_password or seed.written:
                raise ArgumentError(
                    f"the seed {without_login(seed.name)} has a password or a session id, which is not sent to scrapyd:"
                    " crawl it here, or give cookies"
                )
        #: What the user should hear first.
        self.lines: list[str] = []
        self.waiting: list[Waiting] = []
        self._nodes = self._alive([Node(each) for each in nodes])
        home, settings = Home.find(home.root, {**home.settings(), **settings}), dict(settings)
        self._selector = JobSelector(_job_id(settings, "PIGCRAWL_RETRY_JOB"), _job_id(settings, "PIGCRAWL_RESUME_JOB"))
        # A node has the database's password itself. Without a database it is on this machine, and is told the rest.
        self._settings = {name: value for name, value in settings.items() if name not in home.settings()}
        self._settings |= {} if home.database_url else home.settings()
        with ExitStack() as opened, storage_errors(home):
            self.catalog = opened.enter_context(closing(Catalog(home, create=True)))
            pairing.vault_of(self.catalog, settings.get("PIGCRAWL_VAULT_DEPTH")).close()
            self._claim = claims.JobClaim(self.catalog, mode, [seed.name for seed in given.seeds], parsed.defining())
            opened.callback(self._claim.close)
            start = start_job(self._claim, policy, given, self._selector, to_send=True)
            self.job_id = start.job.id
            self._send(self._divided(start, policy.seeds))
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def forget(self, waiting: Waiting) -> None:
        """Release a job or a part that no longer waits."""
        self.waiting.remove(waiting)
        with storage_errors(self.catalog.home):
            self._claim.session.release(jobs.sender_lock(waiting.job_id))

    def give_up(self, waiting: Waiting, why: str) -> bool:
        """Put a waiting job back as it was. Returns False if it has started after all, or has been sent elsewhere."""
        with self.catalog.writing() as connection:
            return queue.take_back(connection, waiting.job_id, waiting.scrapyd_id, waiting.before, f"{_NOT_RUN}{why}.")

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

    def _divided(self, start: Start, seeds: list[Seed]) -> Job:
        arguments, job = self._arguments, jobs.find(self.catalog, start.job.id)
        self.lines = [*start.lines, *self.lines]
        is_new = job.status == "stopped" and not (job.counts or job.parts or job.part_of)
        may_meet = arguments.scope == "any" or job.traits.has_query
        groups = splitting.groups(seeds, 1 if may_meet else len(self._nodes)) if is_new else []
        if is_new and may_meet and self._nodes[1:]:
            self.lines.append("It runs on one node, since parts of it could come upon the same sites.")
        with self.catalog.writing() as connection:
            if groups[1:]:
                # It may have been sent before, to a node that never started it.
                claims.reopen(connection, job, {"status": "stopped", "scrapyd": None, "scrapyd_id": None})
                splitting.add_parts(connection, job, groups)
            queue.save_notes(connection, job.id, list(dict.fromkeys([*start.job.notes, *start.notes])))
        # The node needs this lock.
        self._claim.session.release(self._claim.key)
        return jobs.find(self.catalog, job.id)

    def _send(self, job: Job) -> None:
        busy = [part["scrapyd"] for part in job.parts if part["status"] == "running"]
        for number, part_id in enumerate(job.ids):
            # Whatever a node does to it after this is noticed when it is queued.
            with self.catalog.reading() as connection:
                row = queue.state_of(connection, part_id)
            part, options = jobs.find(self.catalog, part_id), splitting.options_of(job.options, number, len(job.ids))
            is_due = not job.parts or self._selector.retried_job or claims.can_go_on(self.catalog, part, options)
            is_ours = (
                is_due and part.status != "running" and claims.take(self._claim.session, jobs.sender_lock(part_id))
            )
            if is_ours and (waiting := self._still_waiting(part, row) or self._queue(part, row, options, busy)):
                busy.append(waiting.node.name)
        if job.parts:
            with self.catalog.writing() as connection:
                claims.conclude(connection, job.id)

    def _still_waiting(self, job: Job, row: queue.State) -> Waiting | None:
        """The job as an earlier command has left it in a node's queue, if one has."""
        node = next((node for node in self._nodes if node.name == job.scrapyd), None)
        with suppress(NodeError):
            if row.status == QUEUED and node and node.has(row.scrapyd_id):
                self.waiting.append(Waiting(job.id, job.mode, node, row.scrapyd_id, {"status": "stopped"}))
                return self.waiting[-1]
        return None

    def _queue(self, job: Job, row: queue.State, options: dict[str, Any], busy: list[str]) -> Waiting | None:
        """Queue a job on the least `busy` node, preferring the one that had it before. None if its row has changed."""
        names = [node.name for node in self._nodes]
        refuser = job.scrapyd if any(line.startswith(_NOT_RUN) for line in job.obstacles) else None
        willing = [node for node in self._nodes if node.name != refuser] or self._nodes
        node = min(willing, key=lambda n: (busy.count(n.name) / names.count(n.name), n.name != job.scrapyd))
        before = {"status": job.status, "finished_at": row.finished_at}
        waiting = Waiting(job.id, job.mode, node, secrets.token_hex(16), before)
        values = {"status": QUEUED, "finished_at": None, "scrapyd": node.name, "scrapyd_id": waiting.scrapyd_id}
        told = {"options": options, "obstacles": [f"It waits for its turn on {node.name}."], "addon": self._extractor()}
        try:
            with self.catalog.writing() as connection:
                queue.reopen_if_unchanged(connection, job, values | told, row)
                settings = {"PIGCRAWL_TICKET": Ticket(changes.token(connection), job.id, waiting.scrapyd_id)}
        except NotFoundError:
            self._claim.session.release(jobs.sender_lock(job.id))
            return None
        retry = {"PIGCRAWL_RETRY_JOB": job.id} if self._selector.retried_job else {}
        self.waiting.append(waiting)
        self.lines.append(f"{f'Its part {job.id}' if job.part_of else 'It'} goes into the queue of {node.name}.")
        try:
            node.schedule(job.mode, waiting.scrapyd_id, self._settings | settings | retry)
        except NodeError as error:
            if self.give_up(waiting, str(error)) and not job.part_of:
                raise
        return waiting

    def _extractor(self) -> bytes | None:
        """The source of the job's extractor, since only a node on this machine could read its file."""
        path = getattr(self._arguments, "addon", None)
        return path.expanduser().read_bytes() if path and self.catalog.database.is_shared else None


def _job_id(settings: dict[str, Any], name: str) -> int:
    """Take a job's id out of the settings, since each part has an id of its own."""
    if not str(given := settings.pop(name, 0)).isdecimal():
        raise ArgumentError(f"wrong {name} {given!r}: give a job's id")
    return int(given)
