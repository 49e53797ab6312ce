"""What the spiders stand on."""
