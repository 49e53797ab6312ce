"""Counts and sizes in words. The CLI imports this at its start, so it must not load SQLAlchemy."""

from collections.abc import Mapping

from pigcrawl.items import Outcome, TextProblem, Type

_NOUNS: dict[str, str] = {
    Type.PAGE: "page",
    Type.IMAGE: "picture",
    Type.VIDEO: "video",
    Type.AUDIO: "audio file",
    Type.FILE: "linked file",
    Type.CODE: "text file",
    Type.ASSET: "asset",
    Type.FEED: "feed",
}


#: In words, each `TextProblem` of a document.
TEXT_PROBLEMS = {
    TextProblem.ENCRYPTED: "is encrypted",
    TextProblem.DAMAGED: "is damaged",
    TextProblem.NEEDS_OCR: "is a scan, and needs `pigcrawl analyse ocr`",
    TextProblem.TOO_LARGE: "is too large to read whole",
    TextProblem.TOO_SLOW: "takes too long to read",
}


def counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count:,} {noun}{ending * (count != 1)}"


def kept(counts: Mapping[str, int]) -> str:
    """Describe a job's counts, such as "12 pages, 1 picture"."""
    parts = [counted(n, noun) for type, noun in _NOUNS.items() if (n := counts.get(type))]
    return ", ".join(parts) or "nothing kept"


def settled(counts: Mapping[str, int]) -> int:
    """How many URLs have been requested. Together with the pending ones, that is all the known work."""
    return sum(counts.get(outcome, 0) for outcome in Outcome if outcome not in (Outcome.PENDING, Outcome.SKIPPED))


def size(count: float) -> str:
    """Format a number of bytes, such as "1.5 MB"."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.{0 if unit == 'bytes' else 1}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"
