"""Cloning repositories with their own tools, which are never let run anything that a repository holds."""
