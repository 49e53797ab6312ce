"""The crawls that the server starts: from a form, by the API, or on a schedule."""
