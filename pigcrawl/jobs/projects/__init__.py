"""Saved, repeatable crawls."""
