"""What can be read from a script without running it."""
