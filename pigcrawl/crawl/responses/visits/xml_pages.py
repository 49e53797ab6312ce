"""Making the HTML of an XML page, with the files of its XSLT stylesheet."""

from pigcrawl.browser.stored_responses import PageRequest
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.responses.visits.network import PageNetwork
from pigcrawl.extract import xslt
from pigcrawl.extract.references import Role

_SECONDS, _MOST_FILES = 10, 30


async def transformed(body: bytes, url: str, network: PageNetwork, parsers: Parsers) -> bytes | None:
    """None if the stylesheet is missing or does not work."""
    files: dict[str, bytes | None] = {}
    while len(files) <= _MOST_FILES:
        try:
            result = await parsers.call(_SECONDS, xslt.transform, body, url, files)
        except Refusal:
            return None
        if not isinstance(result, str):
            return result
        response = await network.get(PageRequest(result), Role.RESOURCE)
        files[result] = response.body if response and response.status < 300 else None
    return None
