"""The machinery of a crawl. `run.py` builds its parts, and docs/architecture.md follows a request through them."""
