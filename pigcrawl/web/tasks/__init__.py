"""Long work other than crawls, such as an export. Each task is a process that outlives the server."""
