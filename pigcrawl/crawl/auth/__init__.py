"""Crawling while signed in."""
