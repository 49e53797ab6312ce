"""Starting a job, and recording what becomes of each URL."""
