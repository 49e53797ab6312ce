"""The Scrapy project's settings. The add-on sets the rest: see docs/scrapy.md."""

from pigcrawl.addon import PIPELINES

BOT_NAME = "pigcrawl"
SPIDER_MODULES = ["pigcrawl.spiders"]
NEWSPIDER_MODULE = "pigcrawl.spiders"
ADDONS = {"pigcrawl.addon.Addon": 100}

ITEM_PIPELINES = dict(PIPELINES)

# These also hold for `scrapy fetch`, `scrapy shell` and any spider that is added to the project.
ROBOTSTXT_OBEY = True
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_HANDLERS = {"file": None, "ftp": None, "data": None, "s3": None}

# Only warnings from Scrapy, and a few lines from pigcrawl. `-L INFO` brings Scrapy's own back.
LOG_LEVEL = "WARNING"
PIGCRAWL_CALM_LOG = True
LOG_FORMAT = "%(asctime)s %(levelname)s: %(message)s"
LOG_VERSIONS: list[str] = []

# The process ends with its crawl, so the garbage collector need never look again at what start-up has made.
PIGCRAWL_GC_FREEZE_ENABLED = True
SPIDER_LOADER_CLASS = "pigcrawl.components.spider_loader.SpiderLoader"
