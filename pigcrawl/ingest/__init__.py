"""Bringing WARC and WACZ files into a collection."""
