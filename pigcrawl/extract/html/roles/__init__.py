"""What a page and its links are to their site: content, indexes, old revisions or machinery."""
