"""HTTP headers and content encodings."""
