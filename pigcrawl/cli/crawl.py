"""`pigcrawl crawl`, `retry` and `screenshot`."""

import signal
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Set
from functools import partial
from typing import Any, Literal, get_args, get_origin

from pigcrawl.cli import progress
from pigcrawl.cli.opening import collection_of, home_of, settings_of
from pigcrawl.cli.output import say
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.items import Outcome
from pigcrawl.store.wording import counted, settled

_OWN_OPTIONS = ("run", "home", "mode", "settings", "job", "scrapyd", "detach")


def add_options(parser: ArgumentParser) -> None:
    """Give `parser` an option for each spider argument. The spider checks the values."""
    from pigcrawl.params import FIELDS, MODES

    parser.add_argument("url", nargs="*", metavar="URL", help="Where to start.")
    about = "The spider: site unless given, topic for a query, or repo for a repository's URL."
    parser.add_argument("--mode", choices=list(MODES), help=about)
    add_nodes(parser)
    parser.add_argument("--detach", action="store_true", help="With --scrapyd: return once the job has started.")
    add_arguments(parser, FIELDS.keys())


def add_retry_options(parser: ArgumentParser) -> None:
    from pigcrawl.params import MODES

    parser.add_argument("job", type=int, help="The job's id.")
    parser.add_argument("url", nargs="*", metavar="URL", help="A seed again, if it needs its password.")
    add_nodes(parser)
    add_arguments(parser, {name for model in MODES.values() for name in model.incidental} - {"urls_file", "fresh"})


def add_nodes(parser: ArgumentParser) -> None:
    about = "Run on this scrapyd. Given several times, the seeds are split among the nodes by domain."
    parser.add_argument("--scrapyd", action="append", default=[], metavar="URL", help=about)


def add_settings(parser: ArgumentParser) -> None:
    about = "A Scrapy setting."
    parser.add_argument("-s", dest="settings", action="append", default=[], metavar="NAME=VALUE", help=about)


def add_arguments(parser: ArgumentParser, names: Set[str]) -> None:
    from pigcrawl.params import FIELDS

    add_settings(parser)
    for name, field in ((name, field) for name, field in FIELDS.items() if name in names - {"url"}):
        flag = name.replace("_", "-")
        shape: dict[str, Any] = {"metavar": name.upper()}
        if field.annotation is bool:
            shape = {"nargs": "?", "const": "true", "metavar": "true|false"}
            parser.add_argument(f"--no-{flag}", dest=name, action="store_false", default=SUPPRESS, help=SUPPRESS)
        elif get_origin(field.annotation) is Literal:
            shape = {"metavar": "|".join(get_args(field.annotation))}
        parser.add_argument(f"--{flag}", default=SUPPRESS, help=field.description, **shape)


def crawl(options: Namespace) -> int:
    """Crawl sites into the collection. Repeat the command to resume a stopped job, or to recrawl."""
    return exit_code(run(options, options.mode))


def run(options: Namespace, mode: str | None, *, advises: bool = True) -> dict[str, Any]:
    """Crawl, and return the job's row. With `advises`, the summary ends with what to try next."""
    from pigcrawl.jobs.process import as_nodes, run_crawl

    nodes, detaches = as_nodes(getattr(options, "scrapyd", ())), getattr(options, "detach", False)
    if detaches and not nodes:
        raise ArgumentError("--detach needs --scrapyd")
    crawling = partial(run_crawl, home_of(options), mode, nodes=nodes, to_the_end=not detaches)
    return _follow(crawling, options, advises=advises)


def retry(options: Namespace) -> int:
    """Fetch what a job failed to get. The job's own arguments apply, unless others are given."""
    from pigcrawl.jobs.process import as_nodes
    from pigcrawl.jobs.retry import run_retry

    retrying = partial(run_retry, home_of(options), options.job, nodes=as_nodes(options.scrapyd))
    return exit_code(_follow(retrying, options))


def retry_quietly(options: Namespace, job: int) -> bool:
    """Retry the job that these crawl options have just run. Returns False if the user has stopped it."""
    from pigcrawl.jobs.retry import run_retry

    # The job has its own arguments, but for the passwords in its seeds.
    changes = {"url": [url for url in options.url if "@" in url]}
    ended = run_retry(home_of(options), job, changes, settings_of(options), lambda event: None)
    return bool(ended["job"]["status"] != "stopped" or ended["job"]["obstacles"])


def screenshot(options: Namespace) -> None:
    """Take the screenshots that a job's pages lack, from stored bytes."""
    with progress.counter("screenshot") as tell:
        counts = collection_of(options).take_screenshots(options.job, viewport=options.viewport, progress=tell)
    say(f"Screenshots: {counts['taken']:,} taken" + (f", {counts['failed']:,} failed." if counts["failed"] else "."))


def _follow(run: Callable[..., dict[str, Any]], options: Namespace, *, advises: bool = True) -> dict[str, Any]:
    from pigcrawl.params import FIELDS

    switches = {name for name, field in FIELDS.items() if field.annotation is bool}
    arguments = {name: value for name, value in vars(options).items() if name not in _OWN_OPTIONS}
    for name, value in list(arguments.items()):
        # In `--fresh example.org`, the option has taken the URL for its value.
        if name in switches and isinstance(value, str) and any(mark in value for mark in ".:"):
            arguments["url"].append(value)
            arguments[name] = True
    handle_sigterm()
    with progress.bar() as show:
        ended = run(arguments, settings_of(options), partial(listen, show))
    job = unless_failed(ended["job"])
    say(*ended["summary"][: None if advises else -1])
    return job


def unless_failed(job: dict[str, Any]) -> dict[str, Any]:
    """Return the job's row. Raises PigcrawlError if none of its seeds could be read."""
    if job["status"] == "failed":
        raise PigcrawlError(" ".join(job["notes"][-3:]) or f"no seed could be read: see `pigcrawl report {job['id']}`")
    return job


def exit_code(job: dict[str, Any]) -> int:
    return 0 if job["status"] in ("finished", "running") else 130


def listen(show: Callable[[int, int | None, str], None], event: dict[str, Any]) -> None:
    if event["event"] == "started":
        say(*event["lines"])
        show(0, None, "")
    elif event["event"] == "activity":
        if event["done"] == 1:
            say(f"Taking {counted(event['total'], 'screenshot')}.")
        show(event["done"], event["total"], event["words"])
    elif event["event"] == "progress":
        counts, done = event["counts"], settled(event["counts"])
        pending, failed = counts.get(Outcome.PENDING, 0), counts.get(Outcome.FAILED, 0)
        show(done, done + pending, f"{event['kept']}; {pending:,} to go" + (f", {failed:,} failed" if failed else ""))


def handle_sigterm() -> None:
    """Make SIGTERM clean up as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
