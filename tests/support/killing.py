"""Killing a command at a chosen step."""

import subprocess
import sys

_PROGRAM = """
import os, signal, sys
from pigcrawl.cli import main
from pigcrawl.search.index import Index
from pigcrawl.store.maintenance import backup
from pigcrawl.store.maintenance.purge import _Deletion
from pigcrawl.store.vault.bucket import Bucket
from pigcrawl.store.vault.vault import Vault
{} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


def killed_at(crawls, function, *words):
    """Run `pigcrawl` with these words, and kill it with SIGKILL when it first calls `function`."""
    command = [sys.executable, "-c", _PROGRAM.format(function), *map(str, words)]
    assert subprocess.run(command, env=crawls.environment, cwd=crawls.folder).returncode == -9
