"""Sweep 2,000 hosts on loopback, a third of them dead or slow, beside WebSweep. It needs Linux.

With `--without-peers`, only pigcrawl runs.
"""

import asyncio
import csv
import json
import os
import random
import resource
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from measuring import PIGCRAWL, measure, peer

HOSTS, PORT, TIMEOUT = int(os.environ.get("HOSTS", 2000)), 18080, 5
KINDS = ("refusing", "silent", "slow", *["live"] * 6)
#: Seconds before each response. A silent host then hangs up.
LATENCY = {"live": 0.05, "slow": 2, "silent": 2 * TIMEOUT}
MENU = ("/about", "/services", "/news", "/team", "/jobs", "/prices", "/brochure.pdf")
#: The pages that the level rules of both tools want, with the links that each has in addition to the menu.
PAGES = dict.fromkeys(("/", *MENU[:-1], "/about/contact", "/about/privacy-policy", "/news/disclaimer"), ()) | {
    "/about": ("/about/contact", "/about/privacy-policy"),
    "/news": ("/news/disclaimer", *(f"/news/item-{letter}" for letter in "abcdefghij")),
}
WORDS = ["".join(random.Random(n).choices("aeioubcdfgklmnprst", k=3 + n % 7)) for n in range(5000)]


def page(host, path):
    """Return a page of about 12 kB, of which 3 kB are words that no other page has in that order."""
    chance = random.Random(host + path)
    links = "".join(
        f'<li class="menu-item"><a class="menu-link" href="{to}">{to}</a></li>' for to in MENU + PAGES[path]
    )
    block = '<div class="row"><div class="column wide"><span class="icon"></span><p>{}</p></div></div>'
    text = "".join(block.format(" ".join(chance.choices(WORDS, k=8))) for _ in range(50))
    return (
        f'<!DOCTYPE html><html lang="nl"><head><meta charset="utf-8"><title>{host}{path}</title>'
        f'<meta name="description" content="Firm {host}"><script>{"window.count += 1;" * 200}</script></head><body>'
        f"<nav><ul>{links}</ul></nav><main>{text}</main><footer>Dorpsstraat 1<br>1234 AB Ede</footer></body></html>"
    ).encode()


class Web:
    """A server for all hosts, each on its own IP address. It records the pages served, and the peak concurrency."""

    def __init__(self):
        self.kinds = {f"127.77.{n // 250}.{n % 250 + 1}": KINDS[n % len(KINDS)] for n in range(HOSTS)}
        answering = [host for host, kind in self.kinds.items() if kind in ("live", "slow")]
        self.pages = {(host, path): page(host, path) for host in answering for path in PAGES}
        self.served, self.busy, self.most = set(), Counter(), 0
        loop = asyncio.new_event_loop()
        listening = [host for host, kind in self.kinds.items() if kind != "refusing"]
        self._server = loop.run_until_complete(asyncio.start_server(self.answer, listening, PORT))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def answer(self, reader, writer):
        host = writer.get_extra_info("sockname")[0]
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while self.kinds[host] != "silent":
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self.busy[host] += 1
                self.most = max(self.most, self.busy[host])
                await asyncio.sleep(LATENCY[self.kinds[host]])
                self.busy[host] -= 1
                self.served.add((host, path))
                body = self.pages.get((host, path), b"")
                head = f"HTTP/1.1 {'200 OK' if body else '404 Not Found'}\r\nContent-Type: text/html; charset=utf-8"
                writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            await asyncio.sleep(LATENCY["silent"])
        writer.close()


def run(name, web, *commands):
    """Crawl, and then make the records of the domains. Returns the seconds for both."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, web.served, web.most = Path(temporary), set(), 0
        rows = [(f"http://{host}:{PORT}/", f"{number:05}") for number, host in enumerate(web.kinds)]
        with (folder / "list.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("url", "identifier"), *rows])
        os.sync()
        (crawl, _, memory), (extract, _, _) = (measure(command, folder) for command in commands)
        records = [json.loads(line) for line in (folder / "domains.ndjson").read_text().splitlines()]
    print(
        f"{name}: {crawl:.0f} s to crawl, with {memory:.0f} MB, and {extract:.0f} s to extract and consolidate;"
        f" {len(web.served & web.pages.keys()):,} of {len(web.pages):,} pages, at most {web.most} at once from a host;"
        f" {len(records):,} records, {sum(bool(record['zipcode']) for record in records):,} with the postcode"
    )
    if name == "pigcrawl":
        whole = len(PAGES), "200"
        wanted = {"live": whole, "slow": whole, "refusing": (0, "Connection failed"), "silent": (0, "Request timeout")}
        found = [(record["identifier"], record["pages"], record["status"]) for record in records]
        assert found == [(row[1], *wanted[kind]) for row, kind in zip(rows, web.kinds.values(), strict=True)]
    return crawl + extract


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    web = Web()
    # WebSweep's politeness: one request at a time to a host, and no pause after a good response.
    options = "--urls-file", "list.csv", "--no-other-sites", "--connections", 1, "--delay", 0, "--timeout", TIMEOUT
    exporting = [PIGCRAWL, "export", "domains", "-o", "domains.ndjson"]
    ours = run("pigcrawl", web, [PIGCRAWL, "crawl", "--mode", "sweep", *options], exporting)
    # WebSweep's default number of concurrent domains, and then ours.
    for at_once in (60, 256) if "--without-peers" not in sys.argv else ():
        commands = [*peer("websweep"), "crawl", at_once, TIMEOUT], [*peer("websweep"), "extract"]
        theirs = run(f"WebSweep, {at_once} domains at once", web, *commands)
        print(f"  pigcrawl is {theirs / ours:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
