"""Worker processes, for work that crawled content can make slow or make crash."""
