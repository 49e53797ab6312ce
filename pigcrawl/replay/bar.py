"""The page that frames a replay. Its bar says which site and date this is."""

import base64
import hashlib
import re
from collections.abc import Mapping
from html import escape
from urllib.parse import urlencode

from pigcrawl.extract import urls
from pigcrawl.replay import messages, policies, scripts
from pigcrawl.replay.messages import Response
from pigcrawl.replay.site import Site
from pigcrawl.replay.source import Stored

PATH = "/replay"
#: How many of a page's first bytes `viewport` needs.
HEAD = 2**18

_FOR_PHONES = re.compile(rb"width\s{0,3}=\s{0,3}device-width|initial-scale\s{0,3}=", re.I)
_STYLE = """
:root { color-scheme: light dark; --quiet: #6b5f63; --accent: #b4255a; --wash: #f7f2f1; --line: #d9cfd1; }
@media (prefers-color-scheme: dark) { :root { --quiet: #b0a3a8; --accent: #ff9bbe; --wash: #262022; --line: #4a4044; } }
body { display: flex; flex-direction: column; height: 100dvh; margin: 0; font: .875rem/1.5 system-ui, sans-serif; }
header, aside { margin: 0; padding: .4rem 1rem; background: var(--wash); border-bottom: 1px solid var(--line); }
header, nav, #facts { display: flex; flex-wrap: wrap; gap: .1rem 1rem; align-items: baseline; }
#facts { flex: 1 1 20rem; min-width: 0; color: var(--quiet); }
#address { max-width: 100%; overflow: hidden; color: CanvasText; text-overflow: ellipsis; white-space: nowrap; }
a { color: var(--accent); }
button { font: inherit; }
summary { cursor: pointer; }
details ul { position: absolute; z-index: 1; right: 0; max-width: min(50rem, 85vw); max-height: 50vh; overflow: auto;
  padding: .5rem 1rem .5rem 2rem; overflow-wrap: anywhere; background: var(--wash); border: 1px solid var(--line); }
iframe { flex: 1; width: 100%; border: 0; background: #fff; color-scheme: light; }
noscript iframe { height: calc(100dvh - 3rem); }
[hidden] { display: none !important; }
"""
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="{viewport}">
<title>{address}</title><link rel="icon" href="data:,"><style>{style}</style>
<body data-frame="{frame}" data-plain="{plain}" data-check="{check}" data-site="{site}" data-job="{job}">
<header><a href="/">pigcrawl</a>
<div id="facts"><b id="address">{address}</b><span>{date}</span></div>
<details id="missing" hidden><summary></summary><ul></ul></details>
<nav id="views" aria-label="Views">{links}</nav></header>
<aside id="unsealed" hidden>Scripts are off, because this browser cannot keep them from contacting the live web.
Chromium can. <button>Run them anyway</button></aside>
<aside id="insecure" hidden>Scripts are off, because they can be kept in only over https, or on loopback.</aside>
<aside id="unreachable" hidden>Scripts are off, because this browser cannot reach the names under {domain}.</aside>
<aside id="away" hidden>The page leads to <a></a>.</aside>
<iframe id="copy" title="The stored page" sandbox="{sandbox}" allow="fullscreen" hidden></iframe>
<noscript><iframe title="The stored page" src="{plain}"></iframe></noscript>
<script>{script}</script>
"""


def address(url: str, job: int = 0) -> str:
    return f"{PATH}?{urlencode({'url': url} | ({'job': job} if job else {}), errors='replace')}"


def viewport(start: bytes) -> str:
    """The viewport for our page around a stored one that begins with `start`. A frame's own has no effect.

    A phone lays out a page that was not made for it at a desktop's width, and shrinks it to fit.
    """
    return "width=device-width, initial-scale=1" if not start or _FOR_PHONES.search(start) else "width=980"


def page(site: Site, url: str, stored: Stored | None, plain: str, links: Mapping[str, str]) -> Response:
    """`plain` is the URL of the copy without scripts, which is framed if they cannot run. `links` are by label."""
    script, origin = scripts.read("bar"), site.origin
    domain = origin.host.partition(".")[2]
    date = f"stored {stored.seen.day} {stored.seen:%b %Y, %H:%M} UTC" if stored else "not stored at that time"
    if stored and "?" in url.partition("#")[0] and "?" not in stored.url:
        date += ", without this query"
    facts = {
        "address": url.partition("://")[2],
        "date": date,
        "frame": origin.local(url),
        "plain": plain or "about:blank",
        "check": f"//{policies.CHECK}.{domain}/",
        "site": urls.site(url),
        "job": str(site.source.job or ""),
        "domain": domain,
        "viewport": viewport(b"".join(site.source.read(stored, 0, min(stored.size, HEAD))) if stored else b""),
        "sandbox": policies.SANDBOX,
    }
    anchors = "".join(f'<a href="{escape(link)}">{escape(label)}</a>' for label, link in links.items())
    html = _PAGE.format(
        **{name: escape(fact) for name, fact in facts.items()}, links=anchors, style=_STYLE, script=script
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The frame cannot go anywhere that `frame-src` does not list. What is on our own origin refuses its scripts.
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none';"
        f" connect-src 'self'; frame-src 'self' {origin.host} {policies.CHECK}.{domain}; frame-ancestors 'none'"
    )
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "same-origin", "Cache-Control": "no-cache"}
    return messages.whole(200 if stored else 404, html.encode(errors="replace"), **headers)
