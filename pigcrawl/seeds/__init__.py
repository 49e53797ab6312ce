"""Seeds: the URLs that a crawl starts from."""
