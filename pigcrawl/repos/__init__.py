"""Clones repositories with their own tools, and never lets a tool run code from a repository."""
