"""Verifying, repairing, purging and backing up a collection."""
