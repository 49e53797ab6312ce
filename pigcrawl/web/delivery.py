"""Sending crawled bytes, with the headers that keep them from running or reaching anything."""

import re
from pathlib import Path

from fastapi import Request
from fastapi.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from pigcrawl.errors import NotFoundError
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import PlanRow
from pigcrawl.extract.http import disposition
from pigcrawl.extract.images.thumbnails import DISPLAYABLE_IMAGES
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.web.security import signing
from pigcrawl.web.state import AppState

CACHE_FOR_EVER = "private, max-age=31536000, immutable"

_SANDBOX_POLICY = "sandbox; default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"
# A browser's own player and PDF viewer do not start in a sandbox. These types are never read as markup.
_PLAYABLE = re.compile(r"(?:video|audio)/[\w.-]+|application/pdf")
_PLAYER_POLICY = "default-src 'none'; media-src 'self'; object-src 'self'; style-src 'unsafe-inline'"
# Chromium connects to a frame's host before it finds that the policy forbids the frame. A link to a file redirects,
# and none of our redirects leaves this server.
_NO_CONNECTIONS = {"Connection-Allowlist": "(response-origin);redirects=allow"}


class _VaultFile(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        except RuntimeError:
            if Path(self.path).exists():
                raise
            raise NotFoundError("the file has just been purged") from None


def send_file(state: AppState, request: Request, file: CatalogRow, name: str | None = None) -> Response:
    """Send a stored file; with a `name`, as a download. A name from the site's own header is preferred."""
    path = state.collection.vault.path(file.sha256)
    # A page may show hundreds of images, which need neither a name nor a character set.
    capture = state.latest_capture(file) if name or file.mime not in DISPLAYABLE_IMAGES else None
    content_type = _content_type(file, capture)
    policy = _PLAYER_POLICY if _PLAYABLE.fullmatch(content_type) else _SANDBOX_POLICY
    # A stored page's frames are inside a document that has no origin, so `frame-ancestors` would block them.
    policy += "" if request.scope["path"].startswith(signing.PREFIX) else "; frame-ancestors 'self'"
    headers = {"ETag": f'"{file.sha256}"', "Cache-Control": CACHE_FOR_EVER, "Content-Security-Policy": policy}
    if headers["ETag"] in (known := request.headers.get("if-none-match", "")) or known == "*":
        return Response(status_code=304, headers=headers)
    headers |= {**_NO_CONNECTIONS, "Content-Type": content_type}
    offered, how = (capture and _given_name(file, capture, path)) or name, "attachment" if name else "inline"
    return _VaultFile(path, headers=headers, filename=offered, content_disposition_type=how)


def send_rewritten(request: Request, text: str, mime: str) -> Response:
    """Send a stored page, style or playlist. It may only load its own resources, and follow a clicked link."""
    # A policy has no way to write an IPv6 address.
    parts = "'self'" if (host := request.headers["host"]).startswith("[") else host + signing.PREFIX
    policy = (
        "sandbox allow-top-navigation-by-user-activation; default-src 'none'; form-action 'none'; base-uri 'none';"
        f" img-src {parts} data:; media-src {parts} data:; font-src {parts} data:; frame-src {parts};"
        f" style-src {parts} data: 'unsafe-inline'"
    )
    return Response(text.encode(errors="replace"), 200, {"Content-Security-Policy": policy, **_NO_CONNECTIONS}, mime)


def _given_name(file: CatalogRow, capture: CatalogRow, path: Path) -> str | None:
    """The file name in the capture's `Content-Disposition`, with the extension that it would have in a mirror."""
    name = disposition.file_name(capture.type, capture.headers)
    item = PlanRow(capture.url, type=capture.type, mime=file.mime, path=str(path), file_name=name)
    return ".".join(names.split(item, name)) if name else None


def _content_type(file: CatalogRow, capture: CatalogRow | None) -> str:
    """A safe type, as the site's may be made up. It is never a script: our pages trust scripts from this origin."""
    mime = "text/plain" if "script" in file.mime.replace("postscript", "") else file.mime
    if not re.fullmatch(r"[\w.+-]+/[\w.+-]+", mime, re.ASCII) or mime.startswith(("multipart/", "message/")):
        return "application/octet-stream"
    if not mime.startswith("text/"):
        return mime
    declared = dict(capture.headers).get("Content-Type", "") if capture else ""
    charset = re.search(r"""charset=["']?([\w-]+)""", declared, re.I | re.ASCII)
    # A page may declare its own character set.
    return f"{mime}; charset={charset[1] if charset else 'utf-8'}" if charset or mime != "text/html" else mime
