"""Worker processes, for whatever crawled content can make slow or crash."""
