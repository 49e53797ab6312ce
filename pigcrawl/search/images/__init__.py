"""Finding duplicate and similar images."""
