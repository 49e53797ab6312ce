"""The inverted index behind `interface.py`: tantivy for a collection, and FTS5 for an archive."""
