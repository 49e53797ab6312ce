"""One export, from its order to its place."""

import errno
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy.exc import DBAPIError

from pigcrawl.errors import ArgumentError, NotFoundError, PigcrawlError, StorageError
from pigcrawl.export import archive, folders, git, mirror, output, selecting, wacz, warc
from pigcrawl.export.books import epub, markdown
from pigcrawl.export.orders import BOOKS, Exported, Order, Progress
from pigcrawl.export.plan import IS_OWN_PAGE, IS_WHOLE, Plan
from pigcrawl.export.work import Source, Work
from pigcrawl.extract import urls
from pigcrawl.search import searching
from pigcrawl.search.filters import site_name
from pigcrawl.search.index import Index
from pigcrawl.store import jobs
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.vault import Vault
from pigcrawl.workers.pool import Pool

_SITES_SHOWN = 8


def check(order: Order) -> None:
    """Raises PigcrawlError if the export could not be written, whatever it holds."""
    with _errors(order.path):
        if order.kind == "git" and order.path.exists() and not order.path.is_dir():
            raise PigcrawlError(f"{order.path} is a file: give a folder")
        if order.kind != "git" and not _takes_its_name(order):
            output.check(order.path, is_folder=order.makes_folder, force=order.force)
        if order.kind == "markdown" and not order.makes_folder:
            output.check(markdown.pictures_beside(order.path), is_folder=True, force=order.force)
    if order.kind == "pdf":
        try:
            import_module("pigcrawl.export.books.pdf")
        except ImportError:
            raise PigcrawlError('a PDF needs an extra: in pigcrawl\'s folder, run `pip install ".[pdf]"`') from None
        except OSError:
            raise PigcrawlError(
                "a PDF needs Pango: sudo apt-get install libpangoft2-1.0-0, or brew install pango"
            ) from None


def from_mirror(order: Order, progress: Progress) -> Exported:
    assert order.from_mirror
    check(order)
    with _errors(order.path), output.workshop(order.path) as scratch, _work(order, scratch, progress) as work:
        folders.fill(work.plan, order.from_mirror)
        _write_book(work, scratch / "made")
        output.publish(scratch / "made", order.path, force=order.force)
        return Exported(order.path, work.plan.count(IS_OWN_PAGE), failed=work.failures())


def from_collection(
    catalog: Catalog, vault: Vault, order: Order, secrets: Collection[str], progress: Progress
) -> Exported:
    check(order)
    if order.makes_folder and order.kind != "git" and catalog.home.root.resolve().is_relative_to(order.path):
        raise PigcrawlError(f"{order.path} holds the collection: give another name")
    if order.job is not None and (job := jobs.find(catalog, order.job)).mode == "repo":
        raise ArgumentError(f"job {job.id} read a repository, and exports are of sites: its files are in data/repos")
    matches = None
    if order.query is not None:
        with Index(catalog).reading() as index:
            matches = searching.addresses(index, order.query)
    with catalog.reading() as connection, _errors(order.path), ExitStack() as stack:
        source = Source(connection, vault, order.with_signed_in is True, secrets)
        chosen = _chosen_sites(order, selecting.sites(connection, order.job))
        # Beside the folder that is given, there may be another disk or no right to write.
        is_inside = order.kind == "git" or _takes_its_name(order)
        scratch = stack.enter_context(output.workshop(order.path / "export" if is_inside else order.path))
        pool = stack.enter_context(_pool(order))

        def plan(sites: Collection[str]) -> tuple[Work, set[str]]:
            work = stack.enter_context(_work(order, scratch, progress, pool))
            selection = selecting.Selection(work, source, sites, matches)
            selection.make()
            return work, selection.withheld

        groups = [[site] for site in chosen] if order.kind == "git" else [chosen]
        plans = [plan(sites) for sites in groups]
        withheld = len({url for _, some in plans for url in some})
        if withheld and callable(order.with_signed_in) and order.with_signed_in(withheld):
            source.with_signed_in, withheld = True, 0
            plans = [plan(sites) for sites in groups]
        wanted = IS_OWN_PAGE if order.kind in BOOKS or withheld else IS_WHOLE
        works = [(sites, work) for sites, (work, _) in zip(groups, plans, strict=True) if work.plan.count(wanted)]
        if not works:
            raise NotFoundError(_why_empty(order, withheld, any(work.failures() for work, _ in plans)))
        path = _commit(order, source, works) if order.kind == "git" else _write(works[0][1], source, scratch / "made")
        done = Exported(path, withheld=withheld)
        for _, work in works:
            done.pages += work.plan.count(IS_OWN_PAGE)
            done.files += 0 if order.kind in BOOKS else work.plan.count(IS_WHOLE, ~IS_OWN_PAGE)
            done.failed |= work.failures()
        return done


def _chosen_sites(order: Order, known: list[str]) -> list[str]:
    """Those to start from; none for all that there is."""
    listed = ", ".join(known[:_SITES_SHOWN]) + (
        f" and {len(known) - _SITES_SHOWN:,} more" if known[_SITES_SHOWN:] else ""
    )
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


def _why_empty(order: Order, withheld: int, is_damaged: bool) -> str:
    if withheld:
        return "every page was captured while signed in: to export it all the same, give --with-signed-in"
    if is_damaged:
        return "all of it is damaged or unreadable: see `pigcrawl verify`"
    return "no stored page matches" if order.query else "there is no stored page to export"


def _write(work: Work, source: Source, made: Path) -> Path:
    order, path = work.order, work.order.path
    if order.kind in BOOKS:
        _write_book(work, made)
    elif order.kind == "mirror":
        mirror.write(work, made)
    else:
        if _takes_its_name(order):
            path /= f"{archive.name_for(work.site())}.tar.gz"
            work.order = replace(order, path=path)
            check(work.order)
        {"warc": warc.write, "wacz": wacz.write, "archive": archive.write}[order.kind](work, source, made)
    output.publish(made, path, force=order.force)
    return path


def _write_book(work: Work, made: Path) -> None:
    write: Callable[[Work, Path], None] = epub.write
    if work.order.kind == "pdf":
        from pigcrawl.export.books.pdf import write
    elif work.order.kind == "markdown":
        write = markdown.write_folder if work.order.makes_folder else markdown.write_file
    write(work, made)


def _commit(order: Order, source: Source, works: list[tuple[list[str], Work]]) -> Path:
    places = {site: order.path / git.folder_name(site) for [site], _ in works}
    for place in places.values():
        git.check(place, force=order.force)
    for export in [git.Export(work, source, site, places[site]) for [site], work in works]:
        export.publish()
    return order.path if works[1:] else next(iter(places.values()))


def _takes_its_name(order: Order) -> bool:
    """An archive that is given a folder is named for its site and the day."""
    return order.kind == "archive" and order.path.is_dir()


def _pool(order: Order) -> Pool:
    # A PDF's parts are few and slow, so each should have a process.
    return Pool("pigcrawl.export.needs", backlog=1 if order.kind == "pdf" else 8)


@contextmanager
def _work(order: Order, scratch: Path, progress: Progress, pool: Pool | None = None) -> Iterator[Work]:
    own = Path(mkdtemp(dir=scratch))
    with closing(Plan(own / "plan.db")) as plan, ExitStack() as stack:
        yield Work(order, plan, own, pool or stack.enter_context(_pool(order)), progress)


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_gone = error.errno == errno.ENOENT and "vault" in Path(error.filename or "").parts
        cause = "a stored file was deleted meanwhile" if is_gone else error.strerror or error
        raise StorageError(f"cannot write {path}: {cause}") from error
    except (sqlite3.Error, DBAPIError) as error:
        raise StorageError(f"cannot write {path}: {getattr(error, 'orig', error)}") from error
