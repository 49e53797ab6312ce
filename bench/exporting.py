"""Timing `pigcrawl export`, and the memory of all its processes. It needs Linux."""

import subprocess
import sys
import time
from pathlib import Path

PIGCRAWL = [sys.executable, "-m", "pigcrawl"]


def megabytes(pid):
    """What a process and its children hold now."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except OSError:
        return 0
    return own + sum(map(megabytes, children))


def export(home, kind, path):
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [*PIGCRAWL, "export", kind, "--home", home, "-o", path], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.05)
    assert process.returncode == 0
    seconds, size = time.perf_counter() - started, path.stat().st_size / 1e6
    print(f"  export {kind}: {size:,.0f} MB in {seconds:.0f} s, with {peak:.0f} MB of memory")
