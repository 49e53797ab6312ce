"""The resolver of the processes that tests start: `.test` names are this machine, and any other name fails the test."""

import socket
import traceback

_look_up = socket.getaddrinfo


def _look_up_offline(host, *arguments, **options):
    if host.endswith(".test"):
        return _look_up("127.0.0.1", *arguments, **options)
    if host != "localhost" and not host.startswith("127."):
        print(f"Traceback of a look-up of {host}:", *traceback.format_stack(), flush=True)
        raise socket.gaierror(socket.EAI_NONAME, "Tests stay on loopback")
    return _look_up(host, *arguments, **options)


socket.getaddrinfo = _look_up_offline
