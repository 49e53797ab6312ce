"""Tables of pages, media, domains, URLs and products, and the graph of sites."""
