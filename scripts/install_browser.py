"""Install a browser if there is none. Where that fails, say so in one line and exit with 0 all the same.

The argument is a log file. It is left only by a failure, and keeps us from trying again for a day.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from pigcrawl.browser import launching
from pigcrawl.errors import ArgumentError

DAY = 24 * 3600
DOWNLOAD_SECONDS = 600


def is_missing():
    try:
        return isinstance(launching.choose(None), str)
    except ArgumentError:
        # The crawl will say what is wrong with the setting.
        return False


def install(kind, log):
    # A package manager is never ended half-way, and has time limits of its own.
    ways = [([Path(__file__).with_name("system-packages"), "chromium"], None)] if kind == "chromium" else []
    with log.open("w") as output:
        for command, seconds in [*ways, (["playwright", "install", kind], DOWNLOAD_SECONDS)]:
            with suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=seconds)
            if not is_missing():
                return True
    return False


def main(log):
    if not is_missing():
        return
    kind = os.environ.get("PIGCRAWL_BROWSER") or "chromium"
    if not log.exists() or time.time() - log.stat().st_mtime > DAY:
        print(f"Installing {kind}, for screenshots and JavaScript", flush=True)
        try:
            has_failed = not install(kind, log)
        except KeyboardInterrupt:
            log.unlink()
            sys.exit(130)
        if not has_failed:
            log.unlink()
            return
    print(f"Going on without a browser, which could not be installed (see {log}). Try: {launching.installation(kind)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
