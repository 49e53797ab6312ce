"""Tables of pages, media, domains, addresses and products, and the graph of sites."""
