"""Serving stored pages with their scripts. An archive has a copy of this, which needs only the standard library."""
