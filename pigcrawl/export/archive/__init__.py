"""The `archive` format: a site in one file, with its search index and a viewer."""
