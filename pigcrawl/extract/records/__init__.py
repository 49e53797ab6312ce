"""The fields that a page gives to a table."""
