"""What pigcrawl adds to the WARC format. Other readers pass over both."""

#: Before a page's address, it names the `resource` record of that page as a browser rendered it.
RENDERED_PREFIX = "urn:rendered:"
#: The field of a record that was captured while signed in.
SIGNED_IN_FIELD = "Pigcrawl-Signed-In"
