"""Running a command in a fork of a process that has already imported the modules, to save most of the start-up time.

Each run still reads its own settings and starts its own workers. `Crawls.forks` turns forking off for `Crawls.start`.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
from functools import cache
from importlib import import_module, metadata
from multiprocessing import forkserver
from multiprocessing.reduction import DupFd
from pathlib import Path
from unittest import mock

TESTS = Path(__file__).parents[1]


@cache
def _context():
    forkserver.set_forkserver_preload(["support.libraries"])
    with mock.patch.dict(os.environ, PYTHONPATH=f"{TESTS / 'support' / 'offline'}{os.pathsep}{TESTS}"):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


class Forked:
    """A forked command, in a new session, with the part of `subprocess.Popen`'s interface that the tests use."""

    def __init__(self, command, cwd, environment, *, typed=b"", is_merged=True):
        self._files = [tempfile.TemporaryFile() for _ in range(2 if is_merged else 3)]  # noqa: SIM115
        self._is_merged = is_merged
        os.pwrite(self._files[0].fileno(), typed, 0)
        streams = [DupFd(file.fileno()) for file in (*self._files[:2], self._files[-1])]
        ours, theirs = _context().Pipe()
        words = list(map(str, command))
        self._process = _context().Process(target=_run, args=(words, cwd, environment, streams, theirs))
        self._process.start()
        theirs.close()
        self.pid = ours.recv()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.returncode is not None, "the command did not end"

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, timeout=None):
        """Wait, and return stdout and stderr as bytes. If they are merged, return their text and None."""
        self.wait(timeout)
        written = [os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0) for file in self._files[1:]]
        return (written[0].decode(), None) if self._is_merged else tuple(written)


def _run(command, cwd, environment, streams, parent):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(descriptor := stream.detach(), number)
        os.close(descriptor)
    sys.stdin, sys.argv = open(0), command  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    parent.send(os.getpid())
    parent.close()
    [entry] = metadata.distribution(command[0]).entry_points.select(group="console_scripts")
    sys.exit(getattr(import_module(entry.module), entry.attr)())
