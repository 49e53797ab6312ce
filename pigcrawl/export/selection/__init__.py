"""Choosing what an export holds, from a collection or from a mirror's folder."""
