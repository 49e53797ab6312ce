"""Finding and following a site's feeds and sitemaps."""
