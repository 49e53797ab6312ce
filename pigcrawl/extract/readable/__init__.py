"""Finding a page's content as a tree, and writing it as text, Markdown and passages."""
