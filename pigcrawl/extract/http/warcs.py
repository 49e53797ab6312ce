"""pigcrawl's extensions to the WARC format. Other readers can ignore them all."""

#: This prefix and a page's URL name the `resource` record that holds the page as a browser rendered it.
RENDERED_PREFIX = "urn:rendered:"
#: Marks a record that was captured while signed in.
SIGNED_IN_FIELD = "Pigcrawl-Signed-In"
#: Marks a redirect that no server sent. In a WACZ, it leads from another spelling of a URL to the stored one.
SPELLING_FIELD = "Pigcrawl-Spelling"
