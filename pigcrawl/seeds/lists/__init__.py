"""Lists of addresses, as people and spreadsheets save them."""
