"""Measuring the time of a command, and the memory of all its processes. This needs Linux."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
PIGCRAWL, SCRAPY = (Path(sys.executable).with_name(name) for name in ("pigcrawl", "scrapy"))
MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")

# These variables keep the peers from downloading anything when they start.
_OFFLINE = {"WEBSWEEP_PSL_AUTO_UPDATE": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}


class Cost(NamedTuple):
    """The wall time, CPU time and memory of one command."""

    seconds: float
    processor: float
    #: The peak memory, or 0 if it was not watched.
    megabytes: float


def megabytes(pid):
    """The resident memory of a process and its children. Shared memory counts once for each process."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except OSError:
        return 0
    return own + sum(map(megabytes, children))


def measure(command, home, *, cwd=None, watch=True, codes=(0,)):
    """Run `command` with `home` as its collection, in `cwd` or else in `home`, and return its Cost."""
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= _OFFLINE | dict.fromkeys(("PIGCRAWL_HOME", "CRAWL4_AI_BASE_DIRECTORY"), str(home))
    ended, sizes = threading.Event(), [0]

    def sample():
        while watch and not ended.wait(0.1):
            sizes.append(megabytes(process.pid))

    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd or home, env=environment, stdout=subprocess.DEVNULL, stderr=log
        )
        threading.Thread(target=sample).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        ended.set()
        if process.returncode not in codes:
            log.seek(0)
            sys.exit(f"{process.args} ended with {process.returncode}:\n{log.read()[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(sizes))


def export(home, kind, path):
    cost, size = measure([PIGCRAWL, "export", kind, "-o", path], home), path.stat().st_size / 1e6
    print(f"  export {kind}: {size:,.0f} MB in {cost.seconds:.0f} s, with {cost.megabytes:.0f} MB of memory")


def peer(name):
    """The command for a peer that `make` has installed into an environment of its own."""
    return [Path(sys.prefix, name, "bin", "python"), BENCH / "peers" / f"with_{name}.py"]
