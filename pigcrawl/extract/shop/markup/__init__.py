"""Product data that a page declares for machines."""
