"""Running an export that copies a site: check the options, choose the content, write it and move it into place."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import mkdtemp

from pigcrawl.errors import ArgumentError, NotFoundError, PigcrawlError, missing_extra
from pigcrawl.export import git, mirror, output, warc
from pigcrawl.export.archive import writing
from pigcrawl.export.books import epub, markdown
from pigcrawl.export.orders import BOOKS, Exported, ExportOptions, Progress
from pigcrawl.export.planning.plan import IS_OWN_PAGE, IS_WHOLE, Plan
from pigcrawl.export.selection import references
from pigcrawl.export.selection.from_collection import Selection
from pigcrawl.export.selection.from_mirror import fill_from_mirror, repeated_in
from pigcrawl.export.wacz import writing as wacz
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.extract import urls
from pigcrawl.search.index import Index
from pigcrawl.search.query.filters import site_name
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import absences
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.exports.site_queries import Captures
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool

_SITES_SHOWN = 8

#: The sites that one plan starts from. Empty means all sites.
_Sites = tuple[str, ...]


def check(order: ExportOptions) -> None:
    """Raise PigcrawlError if the export cannot be written, whatever its content."""
    with output.errors(order.path):
        if order.kind == "git" and order.path.exists() and not order.path.is_dir():
            raise PigcrawlError(f"{order.path} is a file: give a folder")
        if order.kind != "git" and not _is_auto_named(order):
            output.check(order.path, is_folder=order.makes_folder, force=order.force)
        if order.kind == "markdown" and not order.makes_folder:
            output.check(markdown.images_beside(order.path), is_folder=True, force=order.force)
    if order.kind == "pdf":
        try:
            import_module("pigcrawl.export.books.pdf")
        except ImportError:
            raise missing_extra("a PDF", "pdf") from None
        except OSError:
            advice = "sudo apt-get install libpangoft2-1.0-0, or brew install pango"
            raise PigcrawlError(f"a PDF needs Pango: {advice}") from None


def from_mirror(order: ExportOptions, progress: Progress) -> Exported:
    assert order.from_mirror
    _check_against_source(order, order.from_mirror, "the mirror")
    with output.errors(order.path), _workspace(order, progress) as new_work, closing((work := new_work()).plan):
        fill_from_mirror(work.plan, order.from_mirror)
        repeated = repeated_in(work)
        work.repeated = lambda _: repeated
        _write_book(work, made := work.scratch / "made")
        output.publish(made, order.path, force=order.force)
        return _outcome(order.path, [work])


def from_collection(
    catalog: Catalog, vault: Vault, order: ExportOptions, secrets: Collection[str], progress: Progress
) -> Exported:
    _check_against_source(order, catalog.home.root, "the collection")
    if order.job is not None and (job := jobs.find(catalog, order.job)).traits.has_repositories:
        raise ArgumentError(f"job {job.id} read a repository, and exports are of sites: its files are in data/repos")
    matches = None if order.query is None else Index(catalog).matching_urls(order.query)
    with catalog.reading() as connection, vault.keeping():
        source = CollectionSnapshot(connection, vault, catalog.home, order.with_signed_in is True, secrets)
        chosen = _chosen_sites(order, Captures(connection, order.job).sites())
        groups: list[_Sites] = [(site,) for site in chosen] if order.kind == "git" else [tuple(chosen)]
        with output.errors(order.path), _workspace(order, progress) as new_work:
            works, withheld = _select(new_work, source, groups, matches)
            if withheld and callable(order.with_signed_in) and order.with_signed_in(withheld):
                source.with_signed_in = True
                works, withheld = _select(new_work, source, groups, matches)
            if not works:
                raise NotFoundError(_why_empty(order, withheld))
            path = _commit(order, source, works) if order.kind == "git" else _write(works[groups[0]], source)
            return replace(_outcome(path, works.values()), withheld=withheld)


def _check_against_source(order: ExportOptions, source: Path, name: str) -> None:
    check(order)
    if order.kind != "git" and order.makes_folder and source.resolve().is_relative_to(order.path):
        raise PigcrawlError(f"{order.path} holds {name}: give another name")


def _select(
    new_work: Callable[[], ExportRun], source: CollectionSnapshot, groups: list[_Sites], matches: Collection[str] | None
) -> tuple[dict[_Sites, ExportRun], int]:
    """Plan each group of sites. Returns the plans that are not empty, and the number of withheld URLs."""
    works, withheld = {}, set[str]()
    for sites in groups:
        with closing((work := new_work()).plan):
            (selection := Selection(work, source, sites, matches)).make()
            withheld |= selection.withheld
            if work.plan.count(IS_OWN_PAGE if work.order.kind in BOOKS or selection.withheld else IS_WHOLE):
                works[sites] = work
    return works, len(withheld)


def _outcome(path: Path, works: Iterable[ExportRun]) -> Exported:
    done = Exported(path)
    for work in works:
        with closing(work.plan):
            done.pages += work.plan.count(IS_OWN_PAGE) - work.left_out.total()
            done.left_out |= work.left_out
            done.files += 0 if work.order.kind in BOOKS else work.plan.count(IS_WHOLE, f"NOT {IS_OWN_PAGE}")
            done.failed |= work.failures()
    return done


def _chosen_sites(order: ExportOptions, known: list[str]) -> list[str]:
    more = f" and {len(known) - _SITES_SHOWN:,} more" if known[_SITES_SHOWN:] else ""
    listed = ", ".join(known[:_SITES_SHOWN]) + more
    if order.site:
        name = site_name(order.site.strip())
        on_ports = [site for site in known if urls.host(f"http://{site}/") == name]
        if name not in known and len(on_ports) != 1:
            holder = f"job {order.job}" if order.job else "the collection"
            raise NotFoundError(f"{holder} has no site {order.site}" + (f": it has {listed}" if known else ""))
        return [name] if name in known else on_ports
    if order.kind in ("archive", *BOOKS) and not order.is_narrowed:
        if known[1:]:
            raise ArgumentError(f"the collection has several sites: give --site, --job or --query. They are {listed}")
        return known
    return known if order.kind == "git" else []


def _why_empty(order: ExportOptions, withheld: int) -> str:
    if withheld:
        return "every page was captured while signed in: to export it all the same, give --with-signed-in"
    return "no stored page matches" if order.query else "there is no page to export that is stored and undamaged"


def _write(work: ExportRun, source: CollectionSnapshot) -> Path:
    order, path, made = work.order, work.order.path, work.scratch / "made"
    if order.kind in BOOKS:
        _write_book(work, made)
    elif order.kind == "mirror":
        mirror.write(work, made)
    else:
        if _is_auto_named(order):
            path /= f"{writing.name_for(work.site())}.tar.gz"
            work.order = replace(order, path=path)
            check(work.order)
        {"warc": warc.write, "wacz": wacz.write, "archive": writing.write}[order.kind](work, source, made)
    output.publish(made, path, force=order.force)
    return path


def _write_book(work: ExportRun, made: Path) -> None:
    write: Callable[[ExportRun, Path], None] = epub.write
    if work.order.kind == "pdf":
        from pigcrawl.export.books.pdf import write
    elif work.order.kind == "markdown":
        write = markdown.write_folder if work.order.makes_folder else markdown.write_file
    write(work, made)


def _commit(order: ExportOptions, source: CollectionSnapshot, works: dict[_Sites, ExportRun]) -> Path:
    places, exports = {site: order.path / git.folder_name(site) for (site,) in works}, []
    for place in places.values():
        git.check(place, force=order.force)
    # The collection keeps the last copy of a page that is gone. In a repository, git's history does that.
    gone = () if order.job else absences.all_gone(source.connection)
    for (site,), work in works.items():
        with closing(work.plan):
            work.plan.remove(gone)
            exports.append(git.SiteCommits(work, source, site, places[site]))
    for export in exports:
        export.publish()
    return order.path if len(places) > 1 else next(iter(places.values()))


def _is_auto_named(order: ExportOptions) -> bool:
    """Whether this is an archive whose path is a folder. Its file is then named for the site and the day."""
    return order.kind == "archive" and order.path.is_dir()


@contextmanager
def _workspace(order: ExportOptions, progress: Progress) -> Iterator[Callable[[], ExportRun]]:
    """Set up a scratch folder and workers, and yield a function that makes a `ExportRun` with an empty plan."""
    # Scratch files go inside a given folder, because its parent may be on another disk or not be writable.
    is_inside = order.kind == "git" or _is_auto_named(order)
    # A PDF's parts are few and slow, so each should have a process.
    backlog = 1 if order.kind == "pdf" else 8
    with (
        output.workshop(order.path / "export" if is_inside else order.path) as scratch,
        WorkerPool(references.__name__, backlog=backlog) as pool,
    ):

        def new_work() -> ExportRun:
            own = Path(mkdtemp(dir=scratch))
            return ExportRun(order, Plan(own / "plan.db"), own, pool, progress)

        yield new_work
