"""Imports WARC and WACZ files into a collection. Start at `importing.run`."""
