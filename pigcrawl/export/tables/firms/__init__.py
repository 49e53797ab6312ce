"""The tables with a row for each firm of a sweep: `domains` and `changes`."""
