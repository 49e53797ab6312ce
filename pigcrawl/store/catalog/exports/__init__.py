"""The catalog queries of `pigcrawl.export`."""
