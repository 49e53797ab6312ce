"""Running jobs on scrapyd. Each job's status is in the catalog, so no local process has to stay alive."""
