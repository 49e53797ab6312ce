"""Signs that a response is not the page that was asked for."""
