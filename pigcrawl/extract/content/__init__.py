"""A page's main content, without boilerplate."""
