"""pigcrawl's extensions to the WARC format. Other readers can ignore them all."""

#: With the version, this is the `software` of our warcinfo record.
SOFTWARE = "pigcrawl/"
#: This prefix and a page's URL name the `resource` record that holds the page as a browser rendered it.
RENDERED_PREFIX = "urn:rendered:"
#: In a route's rendered record: the payload digest of the earlier response record that holds its app's shell.
SHELL_FIELD = "Pigcrawl-Shell"
#: In a `metadata` record that is named like a rendered one: where the browser went, although no server redirected it.
LOCATION_FIELD = "Pigcrawl-Location"
#: Marks the request record of a POST by which a page's script asked for its data.
SCRIPTED_FIELD = "Pigcrawl-Scripted"
#: Marks a record that was captured while signed in.
SIGNED_IN_FIELD = "Pigcrawl-Signed-In"
#: Marks a redirect that no server sent. In a WACZ, it leads from another spelling of a URL to the stored one.
SPELLING_FIELD = "Pigcrawl-Spelling"
