"""`pigcrawl project`. Each docstring is a command's help."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from pigcrawl.cli import crawl, managing, progress
from pigcrawl.cli.exporting import report_gaps
from pigcrawl.cli.opening import collection_of, settings_of
from pigcrawl.cli.output import aligned, complain, json_lines, say
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.store.wording import counted, kept

if TYPE_CHECKING:
    from pigcrawl.export.orders import Exported

_SEEDS_SHOWN = 20
_NOT_CHANGES = ("run", "home", "name", "url", "settings")


def add_commands(command: Callable[..., ArgumentParser], *, with_spider_options: bool) -> None:
    """Add the subcommands of `project`. `command` adds one, given the function that runs it."""

    def named(run: Callable[[Namespace], int | None], *, lists: bool = False) -> ArgumentParser:
        (parser := command(run, lists=lists)).add_argument("name", help="The project's name.")
        return parser

    creating = named(create)
    creating.add_argument("url", nargs="*", metavar="URL", help="The seeds.")
    command(list_).add_argument("--owner", help="List only this owner's projects.")
    named(show, lists=True)
    setting = named(set_)
    add = partial(setting.add_argument, default=SUPPRESS)
    add_seeds = partial(add, nargs="+", action="extend", metavar="URL")
    add_seeds("--add", help="Seeds to add.")
    add_seeds("--remove", help="Seeds to remove. No file or search adds them again.")
    add("--expand", action="store_true", help="Make seeds of the last job's results.")
    for parser in (creating, setting):
        _add_settings(parser, with_spider_options)
    starting = named(start)
    named(stop)
    named(report, lists=True)
    for parser in (named(export), named(delete)):
        parser.add_argument("-o", "--output", metavar="PATH", help="A .zip; named for the project unless given.")
        parser.add_argument("--format", choices=["json", "csv"], default="json", help="The format of the tables.")
        parser.add_argument("--force", action="store_true", help="Replace what is there.")
        parser.add_argument("--with-signed-in", action="store_true", help="Include what was captured while signed in.")
    for parser in (starting, command(run_due, lists=False)):
        crawl.add_nodes(parser)
        crawl.add_settings(parser)


def _add_settings(parser: ArgumentParser, with_spider_options: bool) -> None:
    add = partial(parser.add_argument, default=SUPPRESS)
    add("--owner", help="The owner; at first, the user who creates the project.")
    add("--mode", metavar="SPIDER", help="At first site, or topic if there is a query.")
    add("--repeat", metavar="PERIOD", help="For run-due: day, week, month, quarter, year or never.")
    about = "Read this --urls-file or --searxng again at every run, and not only now."
    add("--every-run", action=BooleanOptionalAction, help=about)
    if with_spider_options:
        from pigcrawl.params import FIELDS

        crawl.add_arguments(parser, FIELDS.keys() - {"fresh"})


def create(options: Namespace) -> None:
    """Save a spider with its arguments and seeds, under a name."""
    projects = collection_of(options).projects(create=True)
    say(*projects.create(options.name, *options.url, **_changes(options)), f"Project {options.name} is saved.")


def set_(options: Namespace) -> None:
    """Change a project's settings, arguments or seeds. An empty value resets an argument."""
    say(*collection_of(options).projects().set(options.name, **_changes(options)), f"Project {options.name} is saved.")


def list_(options: Namespace) -> None:
    """List the projects."""
    rows = collection_of(options).projects().list(options.owner)
    if options.json:
        json_lines(rows)
        return
    columns = ("name", "owner", "mode", "repeat", "status")
    say(*aligned([[name.upper() for name in columns], *([row[name] or "" for name in columns] for row in rows)]))


def show(options: Namespace) -> None:
    """Show a project's settings, seeds and jobs."""

    project = collection_of(options).projects().show(options.name)
    if options.json:
        json_lines([project])
        return
    repeat = f", every {project['repeat']}" if project["repeat"] else ""
    say(f"{project['name']}, of {project['owner']}: {project['mode']}{repeat}{', due now' * project['is_due']}")
    say(*(f"  {name}={value}" for name, value in project["arguments"].items()), *["  an add-on"] * project["has_addon"])
    if project["every_run"]:
        say("Read at every run:", *(f"  {name}={value}" for name, value in project["every_run"].items()))
    seeds = [seed for seed in project["seeds"] if seed["status"] not in ("removed", "bad_address")]
    say(f"Seeds: {len(seeds):,}", *(f"  {s['url']}  ({s['origin']}, {s['status']})" for s in seeds[:_SEEDS_SHOWN]))
    if seeds[_SEEDS_SHOWN:]:
        say(f"  and {len(seeds) - _SEEDS_SHOWN:,} more: --json lists them all")
    for job in project["jobs"]:
        say(f"Job {job['id']} of {job['started_at'][:10]} {job['status']}: {kept(job['counts'])}.")


def start(options: Namespace) -> int:
    """Run a project as a new job, or resume its stopped job of this period."""
    with progress.bar() as bar:
        job = collection_of(options).projects().start(options.name, **_following(options, bar))
    return crawl.exit_code(crawl.unless_failed(job.row()))


def run_due(options: Namespace) -> int:
    """Run each project that repeats and has not finished in this period. For cron."""
    code = 0
    with progress.bar() as bar:
        for name, job in collection_of(options).projects().run_due(**_following(options, bar)):
            if isinstance(job, PigcrawlError) or job.status == "failed":
                complain(f"project {name}: {job if isinstance(job, PigcrawlError) else 'no seed could be read'}")
                code = 1
            else:
                say(f"Project {name}: job {job.id} {job.status}.")
    return code


def stop(options: Namespace) -> None:
    """Stop a project's job. `start` resumes it, and `run-due` waits for the next period."""
    job = collection_of(options).projects().stop(options.name)
    say(f"Job {job.id} {job.status}.")


def report(options: Namespace) -> None:
    """Show the outcome of each URL that a project's last job met."""
    options.job = collection_of(options).projects().last_job(options.name).id
    managing.report(options)


def export(options: Namespace) -> None:
    """Write the results, sources and logs of all of a project's jobs into a zip."""
    _write(collection_of(options).projects().export, options)


def delete(options: Namespace) -> None:
    """Export a project, and then delete it. Its jobs stay until they are purged."""
    projects = collection_of(options).projects()
    jobs = ", ".join(str(job["id"]) for job in projects.show(options.name)["jobs"])
    _write(projects.delete, options)
    say(f"Project {options.name} is deleted." + (f" Its jobs stay until `pigcrawl purge`: {jobs}." if jobs else ""))


def _write(export: Callable[..., "Exported"], options: Namespace) -> None:
    how = {name: getattr(options, name) for name in ("format", "force", "with_signed_in")}
    done = export(options.name, options.output, **how)
    say(f"Wrote {done.path}: {counted(done.rows, 'result')}.")
    report_gaps(done)


def _changes(options: Namespace) -> dict[str, Any]:
    if options.settings:
        raise ArgumentError("a project keeps no Scrapy settings: give -s to `project start` or `project run-due`")
    return {name: value for name, value in vars(options).items() if name not in _NOT_CHANGES}


def _following(options: Namespace, bar: progress.Bar) -> dict[str, Any]:
    def listen(event: dict[str, Any]) -> None:
        if event["event"] in ("notes", "ended"):
            bar.pause()
            say(*event.get("notes") or event.get("summary", ()))
        crawl.listen(bar, event)

    return {"settings": settings_of(options), "listener": listen, "scrapyd": options.scrapyd}
