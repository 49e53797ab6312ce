"""The routes for crawling, checking and handing on."""
