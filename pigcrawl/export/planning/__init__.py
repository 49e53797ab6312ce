"""The plan of an export, and the names of its files."""
