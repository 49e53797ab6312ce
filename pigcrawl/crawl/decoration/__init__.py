"""Telling content from decoration, by asking twice for a few pages."""
