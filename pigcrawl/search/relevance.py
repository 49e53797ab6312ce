"""Judging a page and its links for a topic. This runs in a worker process."""

from functools import cache
from urllib.parse import unquote

from pigcrawl.extract.boilerplate.hiding import Linked, nothing_linked
from pigcrawl.extract.boilerplate.running import without_boilerplate
from pigcrawl.extract.html import text
from pigcrawl.extract.readable import reading
from pigcrawl.extract.urls import identity, routes
from pigcrawl.search.query import languages
from pigcrawl.search.results.judging import QueryMatcher, Verdict

_LINK_TEXT = 300
# Only so many characters of a document are judged.
_JUDGED = 2_000_000
_judge = cache(QueryMatcher)


def assess_text(query: str, url: str, title: str, words: str) -> Verdict:
    """Judge a document."""
    return _judge(query).page(url, title, words[:_JUDGED], languages.detect(words, None))


def assess(
    body: bytes, url: str, content_type: str, query: str, title: str, language: str, linked: Linked = nothing_linked
) -> tuple[Verdict, dict[str, float]]:
    """Judge a page. Also maps each link whose text or URL has any of the query's terms to the share that it has."""
    tree, live = reading.parsed(body, url, content_type)
    judge, base, encoding = _judge(query), live.base, live.encoding
    anchors = tree.css("a[href]")
    targets = [(routes.resolve(base, a.attrs.sget("href"), encoding), text.words(a)[:_LINK_TEXT]) for a in anchors]
    running = without_boilerplate(tree, live.look_up(linked))
    code, links = languages.detect(running, language), dict[str, float]()
    for target, words in dict.fromkeys(targets):
        if target and (share := judge.share(f"{words} {unquote(target.partition('://')[2])[:_LINK_TEXT]}", code)):
            target = identity.clean(target, url).url
            links[target] = max(share, links.get(target, 0))
    return judge.page(url, title, running, code), links
