"""As `scrapy startproject` might leave them, with the two settings that pigcrawl needs."""

BOT_NAME = "birdwatch"
SPIDER_MODULES = ["birdwatch.spiders", "pigcrawl.spiders"]
ADDONS = {"pigcrawl.addon.Addon": 100}

ROBOTSTXT_OBEY = True
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
