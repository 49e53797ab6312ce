"""A job's result, in a few lines for a person."""

from collections.abc import Mapping

from pigcrawl.items import Outcome, Type
from pigcrawl.store import jobs
from pigcrawl.store.catalog import Catalog

_NOUNS = {
    Type.PAGE: "page",
    Type.IMAGE: "picture",
    Type.VIDEO: "video",
    Type.AUDIO: "audio file",
    Type.FILE: "linked file",
    Type.ASSET: "asset",
}


def kept(counts: Mapping[str, int]) -> str:
    """Such as "12 pages, 1 picture"."""
    parts = [f"{n:,} {noun}{'s' * (n != 1)}" for type, noun in _NOUNS.items() if (n := counts.get(type))]
    return ", ".join(parts) or "nothing kept"


def lines(catalog: Catalog, job: jobs.Job) -> list[str]:
    reasons = jobs.reasons(catalog, job.id)
    found = [f"Job {job.id} {job.status}: {kept(job.counts)}."]
    for outcome in Outcome:
        if count := job.counts.get(outcome):
            why = ", ".join(f"{reason} {number:,}" for reason, number in reasons.get(outcome, {}).items())
            found.append(f"  {count:>7,} {outcome}" + (f" ({why})" if why else ""))
    return found + job.notes


def advice(job: jobs.Job) -> str:
    """The next thing to try."""
    if job.status == "stopped":
        return "The same command resumes the job."
    if job.status == "failed":
        return f"No seed could be read. For each address: pigcrawl report {job.id} --json"
    return f'Next: pigcrawl search "some words", or pigcrawl report {job.id}'
