"""Exporting a collection to other formats, without any network access. Each format has a module or a folder."""
