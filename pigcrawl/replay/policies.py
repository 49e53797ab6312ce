"""What keeps stored scripts in. Our script in the page is no guard, since a page can get round it."""

import json

from pigcrawl.replay import messages, scripts
from pigcrawl.replay.messages import Response

#: No pop-up, download or navigation of the top window. The origin is the site's own, so it may be kept.
SANDBOX = "allow-scripts allow-same-origin allow-forms allow-modals"

#: The host names of the test in `check_page`.
CHECK, LISTED, UNLISTED = "pigcrawl-check", "pigcrawl-listed", "pigcrawl-unlisted"


def headers(parent: str) -> dict[str, str]:
    """The headers of every response on a site's origin. Only a page on the host `parent` may frame it."""
    # A policy has no way to write an IPv6 address.
    ancestors = "*" if parent.startswith("[") else f"'self' {parent}"
    return {
        "Content-Security-Policy": (
            "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self';"
            f" frame-ancestors {ancestors}; sandbox {SANDBOX}"
        ),
        # The policy above stops requests. This also stops WebRTC, DNS prefetching and bare connections.
        "Connection-Allowlist": "(response-origin);redirects=allow;webrtc=block",
        # With this, a frame refuses a response that lacks these headers. A server's own error page does, and would give
        # the scripts a document on their origin that has no policy.
        "Cross-Origin-Embedder-Policy": "require-corp",
        "Cross-Origin-Resource-Policy": "same-origin",
        "X-DNS-Prefetch-Control": "off",
        # Another host's file is told by its Referer when it asks for a path on that host.
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
    }


def check_page(domain: str) -> Response:
    """A page that tells its parent whether this browser obeys `Connection-Allowlist`. `domain` has the port."""
    names = json.dumps([f"//{name}.{domain}/" for name in (LISTED, UNLISTED)])
    body = f"<!doctype html><script>const NAMES = {names};\n{scripts.read('check')}</script>".encode()
    allowed = f'(response-origin "*://{LISTED}.{domain.partition(":")[0]}:*")'
    return messages.whole(200, body, **{"Connection-Allowlist": allowed, "Cache-Control": "no-store"})
