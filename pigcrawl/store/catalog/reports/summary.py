"""A job's result, in a few lines for a person."""

import shlex
from collections.abc import Mapping

from pigcrawl.items import GONE, HISTORY, RED_LINK, Outcome, Shortfall, TextProblem, Wall
from pigcrawl.modes import ITEMS
from pigcrawl.reasons import explained
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.reports import shortfalls, tallies
from pigcrawl.store.wording import counted, kept, size

_TRAPS_SHOWN = 10


def lines(catalog: Catalog, job: jobs.Job) -> list[str]:
    return worded(job, tallies.of(catalog, job))


def worded(job: jobs.Job, figures: tallies.Tallies, *, in_words: bool = False) -> list[str]:
    """`in_words` is for a page that has its own table of outcomes, and shows no reason by its name."""
    reasons, shots, short, (total, added) = figures.reasons, figures.screenshots, figures.shortfalls, figures.sizes
    unread_documents, unread, roles, types = (
        figures.text_problems,
        figures.unread_seeds,
        figures.page_roles,
        figures.page_types,
    )
    found = [f"Job {job.id} {job.status}: {kept(job.counts)}."]
    if job.scope and not job.traits.has_many_sites and not job.traits.has_repositories:
        found.append(f"Its scope: {job.scope}.")
    for outcome in () if in_words else Outcome:
        if count := job.counts.get(outcome):
            why = _tally(reasons[outcome])
            found.append(f"  {count:>7,} {outcome}" + (f" ({why})" if why else ""))
    found += _missing(reasons[Outcome.FAILED], falls_short=bool(short))
    found += shortfalls.lines(job, short)
    found += _left_out(reasons[Outcome.SKIPPED], figures.machinery)
    if count := sum(unread_documents.values()):
        hint = " `pigcrawl analyse ocr` reads scans." * (TextProblem.NEEDS_OCR in unread_documents)
        why = _tally(unread_documents).replace("_", " " if in_words else "_")
        found.append(f"The text of {counted(count, 'document')} could not be read whole ({why}).{hint}")
    if redecorated := figures.redecorated:
        found.append(f"Of the stored pages, {redecorated:,} differ from their last copy only in markup or decoration.")
    if "max_pages" in reasons[Outcome.SKIPPED]:
        found.append("It has reached max_pages. The same command with a higher limit goes on.")
    if removed := figures.removed:
        found.append(
            f"Of the failed, the site has removed {removed:,} along with the links: see `pigcrawl diff {job.id}`."
        )
    if walls := sum(reasons[Outcome.FAILED].get(wall, 0) for wall in Wall):
        found.append(
            f"In the place of {counted(walls, 'page')} came a bot check, a consent form, a parked domain or an error."
            " Any earlier copy stands. To keep those too, retry with keep_placeholders=true."
        )
    for part in job.parts:
        where = f" on {part['scrapyd']}" if part["scrapyd"] else ""
        seeds = counted(part["seeds"], "seed")
        found.append(f"Its part {part['id']}, with {seeds}{where}, is {part['status']}: {kept(part['counts'])}.")
    if unread:
        why = (
            "; ".join(f"{count:,}: {explained(name)}" for name, count in unread.items()) if in_words else _tally(unread)
        )
        found.append(f"Of {counted(len(job.seeds), 'seed')}, {sum(unread.values()):,} gave no page ({why}).")
    if types or len(roles) > 1:
        found.append(f"Its pages: {_tally(types or roles)}.")
    if total:
        saved = f", of which deduplication saved {size(total - added)}" if total > added else ""
        found.append(f"It holds {size(total)}{saved}.")
    if any(shots.values()):
        states = ", ".join(f"{count:,} {state}" for state, count in shots.items() if count)
        is_short = shots["owed"] + shots["failed"] and job.status == "finished"
        hint = f" To take the rest: pigcrawl screenshot {job.id}" if is_short else ""
        found.append(f"Screenshots: {states}.{hint}")
    return [*found, *_traps(figures.traps), *job.notes, *job.obstacles]


def at_the_end(catalog: Catalog, job: jobs.Job) -> list[str]:
    """The job's `lines`, followed by the next thing to try."""
    figures = tallies.of(catalog, job)
    return [*worded(job, figures), advice(job, is_missing_some=bool(figures.reasons[Outcome.FAILED].keys() - GONE))]


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _missing(failed: Mapping[str, int], *, falls_short: bool) -> list[str]:
    """A line that tells what the site has and the copy lacks from what the site itself lacks."""
    dead = sum(failed.get(reason, 0) for reason in GONE)
    if missing := sum(failed.values()) - dead - failed.get(Shortfall.NO_BROWSER, 0):
        which = f"{dead:,} more" if Shortfall.NO_BROWSER in failed else f"the other {dead:,}"
        others = f" The site itself lacks {which} that failed." * bool(dead)
        return [f"Missing: {counted(missing, 'URL')} that could not be fetched.{others}"]
    if falls_short:
        return [f"The site itself lacks {counted(dead, 'URL')} that failed."] * bool(dead)
    return ["The site itself lacks all that failed, so nothing is missing because of that."] * bool(dead)


def _left_out(skipped: Mapping[str, int], machinery: Mapping[str, int]) -> list[str]:
    said = {
        RED_LINK: "to wiki pages that nobody has written",
        HISTORY: "to old revisions",
    }
    kinds = [f"{skipped[reason]:,} {words}" for reason, words in said.items() if reason in skipped]
    if machinery:
        names = ", ".join(f"{count:,} allow_traps={name}" for name, count in machinery.items())
        kinds.insert(0, f"{sum(machinery.values()):,} to machinery such as forms and diffs ({names})")
    return [f"Links left alone on purpose: {'; '.join(kinds)}."] * bool(kinds)


def _traps(traps: dict[str, int]) -> list[str]:
    if not traps:
        return []
    shown = [f"  {count:>7,} allow_traps={shlex.quote(name)}" for name, count in list(traps.items())[:_TRAPS_SHOWN]]
    if len(traps) > _TRAPS_SHOWN:
        shown.append(f"  and {len(traps) - _TRAPS_SHOWN:,} more patterns: see `trap` in the report's JSON")
    heading = (
        "Cut as traps, since they had stopped giving anything new. They link on, so there may be more beyond."
        " To follow one, run the same command with its argument (as an option: --allow-traps):"
    )
    return [heading, *shown]


def advice(job: jobs.Job, *, is_missing_some: bool = False) -> str:
    """The next thing to try."""
    if job.status == "running":
        return f"Job {job.id} goes on: `pigcrawl jobs` shows how far it is, and `pigcrawl stop {job.id}` stops it."
    if job.status == "stopped" and job.mode != ITEMS:
        return "The same command resumes the job."
    if job.status == "failed":
        return f"No seed could be read. For each address: pigcrawl report {job.id} --json"
    again = f"; pigcrawl retry {job.id} fetches what failed" if is_missing_some else ""
    again = again if job.traits.is_crawl and not job.spider else ""
    table = job.traits.table
    first = f"export {table} --job {job.id} -o {table}.csv" if table else 'search "some words"'
    return f"Next: pigcrawl {first}, or pigcrawl report {job.id}{again}"
