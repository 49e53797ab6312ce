"""What kind of page a shop's page is, and what it says of its product. `reading` is the way in."""
