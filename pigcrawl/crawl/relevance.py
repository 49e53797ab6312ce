"""Judging a page and its links for a topic. This runs in a worker process."""

from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import identity, page, readable, text, urls
from pigcrawl.search import languages
from pigcrawl.search.judging import Judge, Verdict

_LINK_TEXT = 300
_judge = cache(Judge)


class Relevance(NamedTuple):
    verdict: Verdict
    main_text: str
    #: For the links whose words or address have any of the query's terms, the share that they have.
    links: dict[str, float]


def assess(query: str, body: bytes, url: str, content_type: str, title: str, language: str, whole: str) -> Relevance:
    """`whole` is all of the page's text."""
    judge = _judge(query)
    verdict, main = judge.page(url, title, whole, language), ""
    # Singling out the main text is slow, and can only take words away.
    if verdict.is_match or judge.query.excludes_words():
        main = readable.running_text(body, url, content_type)
        verdict = judge.page(url, title, main, language)
    encoding, html = page.markup(body, url, content_type)
    tree, code = LexborHTMLParser(html), languages.detect(whole, language)
    base, links = page.base_url(tree, url), dict[str, float]()
    for node in tree.css("a[href]"):
        if target := urls.resolve(base, node.attrs.sget("href"), encoding):
            said = f"{text.words(node)[:_LINK_TEXT]} {unquote(target.partition('://')[2])[:_LINK_TEXT]}"
            if share := judge.share(said, code):
                target = identity.clean(target, url).url
                links[target] = max(share, links.get(target, 0))
    return Relevance(verdict, main, links)
