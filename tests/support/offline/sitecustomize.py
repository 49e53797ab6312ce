"""The resolver of the processes that tests start: `.test` names are this machine, and any other name fails the test.

127.8.0.1, which is `public.test`, passes for an address on the internet. `fickle.test` is that address only the first
time, and 127.0.0.1 after. The names in the variable `UNKNOWN_HOSTS` are not found.
"""

import ipaddress
import os
import socket
import traceback

PUBLIC = "127.8.0.1"

_look_up = socket.getaddrinfo
_fickle = [PUBLIC]
_is_loopback, _is_global = ipaddress.IPv4Address.is_loopback.fget, ipaddress.IPv4Address.is_global.fget
ipaddress.IPv4Address.is_loopback = property(lambda address: str(address) != PUBLIC and _is_loopback(address))
ipaddress.IPv4Address.is_global = property(lambda address: str(address) == PUBLIC or _is_global(address))


def _look_up_offline(host, *arguments, **options):
    if host == "public.test" or (host == "fickle.test" and _fickle and _fickle.pop()):
        return _look_up(PUBLIC, *arguments, **options)
    if host in os.environ.get("UNKNOWN_HOSTS", "").split():
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    if host.endswith(".test"):
        return _look_up("127.0.0.1", *arguments, **options)
    if host != "localhost" and not host.startswith("127."):
        print(f"Traceback of a look-up of {host}:", *traceback.format_stack(), flush=True)
        raise socket.gaierror(socket.EAI_NONAME, "Tests stay on loopback")
    return _look_up(host, *arguments, **options)


socket.getaddrinfo = _look_up_offline
