"""The commands that search, index and analyse. Each docstring is the command's help."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from pigcrawl.cli import progress
from pigcrawl.cli.opening import collection_of, home_of
from pigcrawl.cli.output import aligned, complain, json_lines, say
from pigcrawl.errors import ArgumentError, StorageError
from pigcrawl.items import Type
from pigcrawl.search.query.options import COUNTED_FOR_PEOPLE, HYBRID, Options
from pigcrawl.store.wording import counted

if TYPE_CHECKING:
    from pigcrawl.api import Collection
    from pigcrawl.search.results.rows import Result

_PAGES_SHOWN = 10


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "query", nargs="*", help='Words, "phrases", AND, OR, NOT, -word, *, ?, title:, site: and type:.'
    )
    for option in fields(Options):
        shape = {"metavar": option.metadata["metavar"]} if option.metadata["metavar"] else {"action": "store_true"}
        parser.add_argument(f"--{option.name.replace('_', '-')}", help=option.metadata["help"], **shape)


def search(options: Namespace) -> None:
    """Find pages and media by their words, or find an image from a file of it."""
    from pigcrawl.search.resting import search_at_rest

    query, given = " ".join(options.query), {each.name: getattr(options, each.name) for each in fields(Options)}
    if not options.query and not any(given[name] for name in ("like", "similar", *Options.FILTERS)):
        raise ArgumentError("give a query, a filter or --like (see `pigcrawl search --help`)")
    is_running, given["total"] = False, options.total or not options.json
    given["count_up_to"] = options.count_up_to or (None if options.total else COUNTED_FOR_PEOPLE)
    if (results := search_at_rest(home_of(options), query, Options.checked(given))) is None:
        collection = collection_of(options)
        results = collection.search(query, **given)
        is_running = any(job.status == "running" for job in collection.jobs())
    if results.not_embedded:
        _tell_of_waiting(collection, options.ranker)
    if options.json:
        last = {"next": results.next} | ({"total": results.total} if options.total else {})
        json_lines(asdict(row) | (last if row is results[-1] else {}) for row in results)
        return
    first = int(options.offset or 0) + 1
    for number, result in enumerate(results, first):
        kind = "" if result.type == Type.PAGE else f" [{result.type}]"
        say(f"{number:>2}. {result.title}{kind}", *(f"    {line}" for line in _details(result) if line), "")
    if not results:
        say("Nothing found.")
    elif results.total and not options.after:
        total = "at least " * results.is_total_cut + f"{results.total:,}"
        part = f"Results {first:,} to {first + len(results) - 1:,} of {total}"
        say(f"{part if len(results) < results.total else counted(results.total, 'result')}.")
    if results.suggestion:
        say(f"Did you mean: {results.suggestion}")
    if results.next:
        # While no crawl is writing, an offset works as well as a cursor, and is shorter.
        is_changing = options.after or is_running
        say(f"For more: --after {results.next}" if is_changing else f"For more: --offset {first + len(results) - 1}")


def _tell_of_waiting(collection: "Collection", ranker: str | None = HYBRID) -> None:
    from pigcrawl.search.semantic.wording import waiting

    for what, command in waiting(collection.not_embedded(), ranker):
        complain(f"{what} until `{command}`")


def _details(result: "Result") -> list[str]:
    facts = [f"{result.width} × {result.height}"] if result.width else []
    facts += [f"page {result.page}"] * bool(result.page)
    facts += [f"{name} {score:g}" for name, score in result.scores.items()]
    facts += [f"one of {len(result.copies) + 1:,} copies"] * bool(result.copies)
    facts += [f"{result.score:.0%} alike"] * (result.pages is not None)
    facts += [f"gone since {result.gone[:10]}"] if result.gone else []
    pages = result.pages or list(filter(None, [result.page_url]))
    return [
        result.url,
        "" if result.snippet == result.title else result.snippet,
        ", ".join(facts),
        *(f"on {page}" for page in pages[:_PAGES_SHOWN]),
        f"and on {len(pages) - _PAGES_SHOWN:,} more: --json lists them all" if pages[_PAGES_SHOWN:] else "",
        *([] if result.explanation is None else _explanation(result)),
    ]


def _explanation(result: "Result") -> list[str]:
    """A table whose last column adds up to the score."""
    rows = [asdict(part) for part in result.explanation or []]
    names = list(rows[0]) if rows else ["", "contribution"]
    cells = [[f"{value:.4f}" if isinstance(value, float) else str(value) for value in row.values()] for row in rows]
    heading, total = [name.replace("_", " ") for name in names], f"{result.score:.4f}"
    numeric = [n for n, name in enumerate(names) if rows and not isinstance(rows[0][name], str)]
    return aligned([heading, *cells, ["score", *[""] * (len(names) - 2), total]], numeric)


def reindex(options: Namespace) -> None:
    """Rebuild the search index from the catalog. With --semantic or --visual, embed what is new instead."""
    if options.model and options.semantic == options.visual:
        raise ArgumentError("--model needs --semantic or --visual, and not both")
    collection = collection_of(options)
    if options.semantic:
        with progress.counter("embedded") as tell:
            count = collection.embed(options.model, progress=tell)
        say(f"Embedded {count:,} pages and files." if count else "Nothing is new.")
    if options.visual:
        with progress.counter("picture") as tell:
            count = collection.embed_pictures(options.model, progress=tell)
        say(f"Embedded {counted(count, 'picture')}." if count else "No picture is new.")
    if not (options.semantic or options.visual):
        with progress.counter("file") as tell:
            count = collection.reindex(progress=tell)
        say(f"Indexed {count:,} pages and files.")
        # Damaged embeddings are no failure of this command, which leaves them alone.
        with suppress(StorageError):
            _tell_of_waiting(collection)


def analyse(options: Namespace) -> int:
    """Run `ocr`, or the analysers in a Python file, over the media that they have not handled. Alone, list them."""
    from pigcrawl.jobs.analysing import load

    collection, failed = collection_of(options), 0
    if options.forget:
        say(f"Forgot what {options.forget} said of {counted(collection.forget_analyser(options.forget), 'file')}.")
    elif options.file:
        for analyser in [options.file] if options.file == "ocr" else load(Path(options.file)):
            name = options.file if isinstance(analyser, str) else getattr(analyser, "name", None)
            with progress.counter("file") as tell:
                done = collection.analyse(analyser, progress=tell)
            row = {"analyser": name, **asdict(done)}
            json_lines([row]) if options.json else say(f"{name} handled {counted(done.handled, 'file')}.")
            if done.failed:
                complain(f"{name} failed on {done.failed:,}, which a next run tries again; {done.first_problem}")
            failed += done.failed
    elif options.json:
        json_lines(collection.analysers())
    else:
        line = "{analyser}, version {version}: {handled:,} handled, {failed:,} failed"
        say(*[line.format(**row) for row in collection.analysers()] or ["No analyser has run."])
    return int(failed > 0)
