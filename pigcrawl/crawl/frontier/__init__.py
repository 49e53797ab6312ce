"""A job's URLs: which are admitted, and in what order."""
