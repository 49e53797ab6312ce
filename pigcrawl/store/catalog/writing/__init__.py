"""Committing a job's work to the vault and the catalog."""
