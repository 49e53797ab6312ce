"""Detects walls and soft 404s: responses that come in place of the page that was requested."""
