"""The modules that the fork server of `forking.py` imports in advance."""

import gc
from importlib import import_module

for name in (
    *(
        "support.forking",
        "scrapy.cmdline",
        "scrapy.core.engine",
        "scrapy.linkextractors",
        "scrapy.extensions.feedexport",
    ),
    *("twisted.internet.asyncioreactor", "pycurl", "tldextract", "protego", "pydantic.main", "pydantic.types"),
    *("sqlalchemy", "sqlalchemy.dialects.sqlite", "alembic.command", "PIL.Image", "selectolax.lexbor", "tinycss2"),
    *("filetype", "rich.progress", "markdownify", "warcio"),
    *("psycopg", "sqlalchemy.dialects.postgresql", "boto3", "scrapy.commands.bench", "scrapy.shell"),
    *(f"pigcrawl.spiders.{name}" for name in ("products", "repo", "sweep", "text", "topic")),
    *(
        "pigcrawl.pipelines",
        "pigcrawl.crawl.fetch.client",
        "pigcrawl.components.scheduler",
        "pigcrawl.api",
        "pigcrawl.cli",
    ),
):
    import_module(name)
gc.freeze()
