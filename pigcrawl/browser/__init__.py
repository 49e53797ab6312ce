"""Browsers: finding one, and letting it see only what the collection holds."""
