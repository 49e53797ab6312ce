"""From a response to an item."""
