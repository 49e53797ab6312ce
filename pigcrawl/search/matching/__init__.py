"""From what an engine has found to ranked results."""
