"""One spider for each mode."""
