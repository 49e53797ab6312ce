"""Who may use the web interface, and for what."""
