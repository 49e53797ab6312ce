"""Running jobs: crawls in their own processes or on scrapyd, saved projects, and later work on stored files."""
