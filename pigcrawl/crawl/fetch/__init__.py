"""Making a request, and receiving its body."""
