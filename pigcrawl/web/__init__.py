"""The web interface and its API."""
