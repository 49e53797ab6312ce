"""The collection on disk: the vault holds the bytes, and the catalog says what they are."""
