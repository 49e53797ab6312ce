"""Running crawls as processes of their own."""
