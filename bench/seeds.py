"""Measure the memory of a sweep of a long list. Usage: python bench/seeds.py [SEEDS]

Each seed is a host of its own on loopback, with a robots.txt, a cookie and one page.
"""

import asyncio
import ipaddress
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from measuring import PIGCRAWL, measure

ROBOTS = "User-agent: *\nDisallow: /admin/\n"
served = set()


async def answer(reader, writer):
    host = writer.get_extra_info("sockname")[0]
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            is_page = b"robots.txt" not in await reader.readuntil(b"\r\n\r\n")
            served.update([host] * is_page)
            body = f"<title>{host}</title><p>The firm at {host} has baked bread for years." if is_page else ROBOTS
            head = f"Content-Type: text/{'html' if is_page else 'plain'}\r\nSet-Cookie: visit={host}"
            writer.write(f"HTTP/1.1 200 OK\r\n{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    writer.close()


def main(seeds=200_000):
    loop = asyncio.new_event_loop()
    # No process can listen on so many addresses one by one, so this takes all those of the loopback device.
    (listener := socket.socket()).setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    listener.bind(("", 0))
    server = loop.run_until_complete(asyncio.start_server(answer, sock=listener, backlog=4096))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    port, first = server.sockets[0].getsockname()[1], ipaddress.ip_address("127.100.0.1")
    with tempfile.TemporaryDirectory() as home:
        rows = (f"{number},http://{first + number}:{port}/,bakery\n" for number in range(seeds))
        (path := Path(home, "list.csv")).write_text("id,website,sector\n" + "".join(rows))
        cost = measure([PIGCRAWL, "crawl", "--mode", "sweep", "--urls-file", path, "--no-other-sites"], home)
    print(f"{len(served):,} of {seeds:,} sites in {cost.seconds:.0f} s, with {cost.megabytes:.0f} MB at most")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
