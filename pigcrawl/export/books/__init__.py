"""A site's readable content, in reading order: as EPUB, PDF or Markdown."""
