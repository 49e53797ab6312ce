"""Giving each page's replay the visit that the crawl would give the page, and comparing the results."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pkgutil import resolve_name

from playwright.async_api import Browser, Error, Page

from pigcrawl.browser import launching, offline
from pigcrawl.browser.behaviours import BEHAVIOURS
from pigcrawl.browser.visit import Orders, Visit
from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity
from pigcrawl.jobs.audit import sampling, scoring
from pigcrawl.jobs.audit.network import ReplayNetwork
from pigcrawl.params import Arguments
from pigcrawl.replay.replayer import Replayer
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow
from pigcrawl.store.catalog.content import history
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports import audits
from pigcrawl.store.catalog.reports.audits import Gap, PageAudit
from pigcrawl.store.replay_source import CollectionSource
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.processes import WorkerError, Workers

# Seconds of processor time for a comparison, and seconds for a page to leave its tab.
_SECONDS, _LEAVING_SECONDS = 30, 3


def audit(
    catalog: Catalog,
    vault: Vault,
    job: Job,
    progress: Callable[[int, int], None],
    *,
    every_page: bool = False,
    only: Sequence[int] = (),
    borrows: bool = True,
) -> list[PageAudit]:
    """Audit a job's pages, or `only` these captures again. Returns the audits, the worst first, and saves them.

    Unless it `borrows`, the replay has nothing from earlier jobs, as in an export of this one.
    """
    if job.status == "running":
        raise PigcrawlError(f"job {job.id} is running, so its pages may lack their files: let it finish first")
    with catalog.reading() as connection:
        pages = audits.pages(connection, job.id)
        chosen = only or ([page.id for page, _ in pages] if every_page else sampling.sample(pages))
    if not chosen:
        return []
    if isinstance(browser := launching.choose(None), str):
        raise offline.BrowserError(browser)
    auditor = _Auditor(CollectionSource(catalog, vault, job.id, borrows), job, chosen, progress)
    offline.run(auditor.run(browser), auditor.queue.clear)
    if not (only or catalog.home.is_read_only):
        audits.keep_only(catalog, job.id, chosen)
    return audits.worst_first(auditor.done)


class _Auditor:
    def __init__(
        self, source: CollectionSource, job: Job, chosen: Sequence[int], progress: Callable[[int, int], None]
    ) -> None:
        self._source, self._catalog, self._progress, self._total = source, source.catalog, progress, len(chosen)
        given = {"viewport": job.arguments.get("viewport"), "timeout": job.options.get("timeout")}
        arguments = Arguments.parse({"url": ["http://replay.invalid/"], **given})
        behaviours = [resolve_name(path) for path in sorted(BEHAVIOURS, key=BEHAVIOURS.__getitem__)]
        self._orders = Orders(arguments.viewport, arguments.timeout, explores=True, shoots=True, behaviours=behaviours)
        self._replayer, self._memories = Replayer(), defaultdict[str, set[str]](set)
        with self._catalog.reading() as connection:
            self._dead, self._ruled_out = (
                audits.dead_urls(connection, job.id),
                audits.ruled_out_urls(connection, job.id),
            )
        self.queue, self.done = deque(chosen), list[PageAudit]()

    async def run(self, choice: launching.Browser) -> None:
        with closing(Workers(scoring.__name__)) as self._workers:
            await offline.work_through(choice, self.queue, self._work)

    async def _work(self, browser: Browser) -> None:
        # A new tab costs as much as a visit, so one that is left clean takes the site's next page.
        tab: Page | None = None
        origin = ""
        while self.queue and browser.is_connected():
            with self._catalog.reading() as connection:
                capture = history.by_id(connection, self.queue.popleft())
            if not (capture and (opened := self._replayer.open(self._source, capture.url, "localhost"))):
                continue
            network = ReplayNetwork(opened.site)
            orders = replace(self._orders, memory=self._memories[urls.site(capture.url)])
            visit = Visit(await network.open(capture.url), network, orders)
            found, screenshot, is_clean = PageAudit(capture.url, capture.id, []), None, False
            try:
                if is_new := not (tab and origin == urls.origin(capture.url)):
                    await offline.close(tab.context if tab else None)
                    context = await browser.new_context(**launching.context_options(orders.viewport), offline=True)
                    tab, origin = await context.new_page(), urls.origin(capture.url)
                assert tab
                network.page = tab
                await _show(visit, tab, is_new)
                found, screenshot = await self._compared(found, capture, visit, network.served)
                with suppress(Error, TimeoutError):
                    is_clean = await asyncio.wait_for(visit.leave(), _LEAVING_SECONDS)
            except (Error, TimeoutError, WorkerError) as error:
                found = replace(found, problem=offline.problem_of(error))
            if network.failure:
                raise network.failure
            origin *= is_clean
            await self._note(replace(found, gaps=self._gaps(network)), screenshot)

    async def _compared(
        self, found: PageAudit, capture: CatalogRow, visit: Visit, used: set[str]
    ) -> tuple[PageAudit, bytes | None]:
        vault, call, screenshot = self._source.vault, self._workers.call, None
        with suppress(NotFoundError):
            original = None if capture.rendered else vault.path(capture.sha256)
            given = capture.text or "", original, visit.html, capture.url, visit.dismissed
            found = replace(found, text_match=await call(scoring.text_match, *given, seconds=_SECONDS))
        with self._catalog.reading() as connection:
            digest = audits.crawl_screenshot(connection, capture.id, self._orders.viewport)
            # An unchanged page keeps its first screenshot, which then shows a picture or a style that is gone.
            if digest and audits.has_newer_files(connection, capture, self._source.job, used):
                digest = None
        if digest and visit.png and vault.exists(digest):
            match, screenshot = await call(scoring.screenshot_match, vault.path(digest), visit.png, seconds=_SECONDS)
            found = replace(found, screenshot_match=match)
        return found, screenshot

    def _gaps(self, network: ReplayNetwork) -> list[Gap]:
        def is_among(url: str, known: set[str]) -> bool:
            return url in known or identity.clean(url).url in known

        def is_dead(url: str) -> bool:
            """The site has answered with an error, or with a page in the place of a script."""
            return is_among(url, self._dead) or any(each.is_page for each in self._source.get([url]))

        missing = sorted(network.missing().items())
        return [Gap(url, role, bool(role) and is_dead(url), is_among(url, self._ruled_out)) for url, role in missing]

    async def _note(self, found: PageAudit, screenshot: bytes | None) -> None:
        if not self._catalog.home.is_read_only:
            await asyncio.to_thread(audits.save, self._catalog, self._source.job, found, screenshot)
        self.done.append(found)
        self._progress(len(self.done), self._total)


async def _show(visit: Visit, tab: Page, is_new: bool) -> None:
    async def load() -> None:
        await (visit.prepare if is_new else visit.attach)(tab)
        # An XML page becomes another document once its stylesheet has come.
        await tab.goto(
            visit.original.url, timeout=0, wait_until="commit" if "html" in visit.original.content_type else "load"
        )
        await visit.run(tab)

    loading = asyncio.ensure_future(load())
    try:
        await visit.watch(loading)
    finally:
        loading.cancel()
        await asyncio.gather(loading, return_exceptions=True)
