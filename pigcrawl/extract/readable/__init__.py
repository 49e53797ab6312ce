"""Reducing a page's content to a tree of plain elements, and writing that as text, Markdown and passages."""
