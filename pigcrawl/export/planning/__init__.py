"""Choosing what an export holds, and naming its files."""
