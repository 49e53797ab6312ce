"""The main loop of a worker process: it runs the calls that arrive on its standard input, one at a time."""

import ctypes
import gc
import pickle
import signal
import socket
import struct
import sys
import threading

LENGTH = struct.Struct("!Q")
#: Set in a worker process.
serving = threading.Event()
_PR_SET_PDEATHSIG = 1


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def collect_seldom() -> None:
    """Make garbage collection rare, and skip existing objects. Nearly all later ones are freed with their page."""
    gc.freeze()
    gc.set_threshold(20_000)


def serve(preload: str) -> None:
    """Import the module `preload`, and run until the crawl closes the socket, or dies."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    serving.set()
    collect_seldom()
    __import__(preload)
    gc.freeze()
    with socket.socket(fileno=0) as channel, channel.makefile("rb") as calls:
        try:
            while header := calls.read(LENGTH.size):
                function, arguments, seconds = pickle.loads(calls.read(*LENGTH.unpack(header)))
                # The signal is not handled, so it ends the process even in the middle of a C library.
                signal.setitimer(signal.ITIMER_PROF, seconds)
                try:
                    reply = frame((True, function(*arguments)))
                except Exception as error:
                    reply = frame((False, str(error) or repr(error)))
                signal.setitimer(signal.ITIMER_PROF, 0)
                channel.sendall(reply)
                # The collector counts objects, not bytes, so it would let cycles that hold whole parse trees pile up.
                gc.collect(1)
        except (ConnectionError, EOFError, pickle.UnpicklingError):
            return
