"""Classifies a shop's pages and extracts their products. Start at `shop_page.read_shop_page`."""
