"""Finding out how well a job's pages replay."""
