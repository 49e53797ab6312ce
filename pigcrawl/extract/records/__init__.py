"""Extracts a page's record: the fields of its row in an exported table."""
