"""Searching by meaning and by what pictures show, with embeddings."""
