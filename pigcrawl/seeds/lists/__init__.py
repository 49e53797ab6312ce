"""Reads seed lists, as people and spreadsheets save them."""
