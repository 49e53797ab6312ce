"""A mock SearXNG search engine."""

import json
from urllib.parse import parse_qs, urlsplit

from support.server import Answer

MATCH = "<p>Pesticides such as DDT persist in the soil.</p>"


def engine(site, pages):
    def answer(visit):
        asked = {name: values[0] for name, values in parse_qs(urlsplit(visit.path).query).items()}
        assert asked["format"] == "json" and urlsplit(visit.path).path == "/search"
        results = [{"url": url, "title": "", "engine": "mock"} for url in pages.get(int(asked["pageno"]), [])]
        return Answer(
            json.dumps({"query": asked["q"], "results": results, "unresponsive_engines": []}), "application/json"
        )

    site.otherwise = answer
