"""A user's own Scrapy project, with pigcrawl's add-on."""

import json
import textwrap

from support.crawls import BIN, PATIENCE

_SETTINGS = """
SPIDER_MODULES = ["host.spiders", "pigcrawl.spiders"]
ADDONS = {"pigcrawl.addon.Addon": 100}
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "INFO"
"""
_SPIDER = """
import scrapy
from pigcrawl.spiders.images import ImagesSpider


class Mine(ImagesSpider):
    name = "mine"
"""


class Project:
    """`spider` is the body of `mine`, a subclass of the `images` spider. `parts` is the module `host.parts`."""

    def __init__(self, crawls, settings="", spider="", parts=""):
        self.crawls, self.folder = crawls, crawls.folder / "project"
        (package := self.folder / "host").mkdir(parents=True, exist_ok=True)
        (self.folder / "scrapy.cfg").write_text("[settings]\ndefault = host.settings\n")
        (package / "__init__.py").touch()
        (package / "settings.py").write_text(_SETTINGS + textwrap.dedent(settings))
        (package / "spiders.py").write_text(_SPIDER + textwrap.indent(textwrap.dedent(spider), "    "))
        (package / "parts.py").write_text(textwrap.dedent(parts))
        self._items = crawls.folder / "items.jsonl"

    def start(self, url=None, **arguments):
        return self.crawls.start("mine", url, "-O", self._items, cwd=self.folder, **arguments)

    def crawl(self, url=None, **arguments):
        """Returns the log."""
        return self.crawls.finish(self.start(url, **arguments))

    @property
    def items(self):
        return [json.loads(line) for line in self._items.read_bytes().splitlines()]

    def scrapy(self, *words):
        """The exit code and the output of another command."""
        process = self.crawls.spawn([BIN / "scrapy", *words], self.folder)
        output = process.communicate(timeout=PATIENCE)[0]
        return process.returncode, output
