"""The vault: each distinct file once, named by its SHA-256."""
