"""The query language and the options of a search."""
