"""What pigcrawl adds to the WARC format. Other readers need to know none of it."""

#: Before a page's address, it names the `resource` record of that page as a browser rendered it.
RENDERED_PREFIX = "urn:rendered:"
#: The field of a record that was captured while signed in.
SIGNED_IN_FIELD = "Pigcrawl-Signed-In"
#: The field of a redirect that no server sent. In a WACZ, it leads from another spelling of a URL to the stored one.
SPELLING_FIELD = "Pigcrawl-Spelling"
