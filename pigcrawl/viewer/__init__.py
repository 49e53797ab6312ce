"""Browsing and searching an archive. Each archive has a copy of this, which needs only Python's standard library."""
