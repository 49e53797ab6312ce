"""Large downloads that a stop or a kill has interrupted, kept so that the resumed job can continue them.

Beside each download's file is a log: a line with its URL and headers, and then a line with its size and digest for each
megabyte. Nothing is synced. Hashing the file again shows how much of it has survived.
"""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pigcrawl.extract.http.headers import Stored
from pigcrawl.store.vault.body import Body

_LOG = ".partial"


class Partial(NamedTuple):
    """The beginning of a response: its headers, the length that they promise, and the body so far."""

    headers: Stored
    length: int | None
    body: Body


def note(url: str, partial: Partial) -> None:
    """Log how far the body, which is in a file, has come."""
    with _log_of(partial.body).open("a") as log:
        if not log.tell():
            print(json.dumps([url, partial.headers, partial.length]), file=log)
        print(json.dumps([partial.body.size, partial.body.sha256]), file=log)


def forget(body: Body) -> None:
    if not body.is_in_memory:
        _log_of(body).unlink(missing_ok=True)


def clear(spool: Path, *, keep: bool) -> None:
    """Empty a job's folder. With `keep`, the downloads that can be continued stay."""
    logs = [log for log in spool.glob(f"*{_LOG}") if keep and log.with_suffix("").exists()]
    if not logs:
        shutil.rmtree(spool, ignore_errors=True)
    for path in set(spool.glob("*")) - {*logs, *(log.with_suffix("") for log in logs)}:
        with suppress(OSError):
            path.unlink()


def restored(spool: Path) -> dict[str, Partial]:
    """The downloads in a job's folder that can be continued, by URL."""
    found = {}
    for log in spool.glob(f"*{_LOG}"):
        entries = []
        # The last line may be half written.
        with suppress(ValueError):
            for line in log.read_bytes().splitlines():
                entries.append(json.loads(line))
        log.unlink()
        if len(entries) > 1:
            (url, headers, length), *steps = entries
            body = Body.continuing(log.with_suffix(""), steps)
            found[url] = Partial([(name, value) for name, value in headers], length, body)
            note(url, found[url])
    return found


def _log_of(body: Body) -> Path:
    assert body.path
    return body.path.with_suffix(_LOG)
