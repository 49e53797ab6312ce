"""What Scrapy loads, apart from spiders and pipelines."""
