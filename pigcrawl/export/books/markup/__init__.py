"""Reducing a page's HTML to the plain markup of a chapter."""
