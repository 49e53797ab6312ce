"""A site in one file, with its search index and a viewer."""
