"""Jobs, their URLs, and saved projects."""
