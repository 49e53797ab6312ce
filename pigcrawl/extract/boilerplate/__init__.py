"""Telling a page's content from its boilerplate. `finding.py` runs the steps."""
