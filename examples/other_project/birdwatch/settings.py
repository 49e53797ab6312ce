"""Ordinary Scrapy settings, plus the two that pigcrawl needs: `SPIDER_MODULES` and `ADDONS`."""

BOT_NAME = "birdwatch"
SPIDER_MODULES = ["birdwatch.spiders", "pigcrawl.spiders"]
ADDONS = {"pigcrawl.addon.Addon": 100}

ROBOTSTXT_OBEY = True
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
