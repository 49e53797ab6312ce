"""The crawl's side of a visit: which pages get one, what their requests are given, and what is kept of it."""
