"""Reading PDF, Office, EPUB, SVG and Markdown files. Each library is imported when a file needs it."""
