"""Searching by meaning, with embeddings."""
