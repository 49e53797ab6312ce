"""What a recrawl or a retry asks for again."""
