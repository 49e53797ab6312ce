"""One spider for each mode. A mode that crawls in its own way has a folder, with its policy beside its spider."""
