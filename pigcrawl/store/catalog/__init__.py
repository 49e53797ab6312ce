"""The catalog: the database that says what the stored files are, and every query on it."""
