"""Pure functions from bytes to links, context and text."""
