"""Captures, files and their history."""
