"""What each address answers: a module for each part of the interface."""
