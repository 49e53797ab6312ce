"""The formulas that score a match."""
