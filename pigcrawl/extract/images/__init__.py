"""Image dimensions, fingerprints and thumbnails."""
