"""Taking what a collection holds out of it, with no network: one module for each format."""
