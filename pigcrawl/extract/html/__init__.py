"""One parse of an HTML page: its text, its links and the words around its images."""
