"""The Scrapy project's settings. The add-on sets the rest: see docs/scrapy.md."""

BOT_NAME = "pigcrawl"
SPIDER_MODULES = ["pigcrawl.spiders"]
NEWSPIDER_MODULE = "pigcrawl.spiders"
ADDONS = {"pigcrawl.addon.Addon": 100}

ITEM_PIPELINES = {
    "pigcrawl.pipelines.DedupPipeline": 100,
    "pigcrawl.pipelines.VaultPipeline": 200,
    "pigcrawl.pipelines.CatalogPipeline": 300,
    "pigcrawl.pipelines.IndexPipeline": 400,
    "pigcrawl.pipelines.ScreenshotPipeline": 500,
}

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
