"""A Scrapy project that uses pigcrawl. See docs/reuse.md."""
