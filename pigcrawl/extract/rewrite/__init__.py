"""Rewriting stored pages so that they show offline, with no scripts."""
