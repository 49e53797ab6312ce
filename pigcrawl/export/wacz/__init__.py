"""WACZ 1.1.1: a WARC with its index and its list of pages, in a zip that ReplayWeb.page reads by ranges."""
