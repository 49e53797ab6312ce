"""Running a query on the FTS5 index."""
