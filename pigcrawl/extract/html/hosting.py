"""Finding a site's documents that are not simply linked on the site: on its file host, or in a viewer."""

import re
from collections.abc import Collection, Iterator
from urllib.parse import parse_qsl

from pigcrawl.extract import urls
from pigcrawl.extract.document_types import is_named_like_one
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import domains

_VIEWER = re.compile(r"view|pdf\.?js|reader|embed", re.I)
# Storage that site builders and hosting firms give their customers. It has no site of its own to crawl.
_STORAGE = re.compile(
    r"(?:^|\.)(?:s3[\w.-]*\.amazonaws\.com|cloudfront\.net|storage\.googleapis\.com|blob\.core\.windows\.net|r2\.dev"
    r"|b-cdn\.net|digitaloceanspaces\.com|usrfiles\.com|filesusr\.com|static1\.squarespace\.com|cdn\.shopify\.com"
    r"|website-files\.com|ctfassets\.net|files\.wordpress\.com|wsimg\.com|hubspotusercontent[\w-]*\.net)$"
)
_NAMED_FOR_FILES = re.compile(r"cdn|static|assets|files|media|storage|uploads|usercontent")


def in_viewers(references: Collection[Reference]) -> Iterator[Reference]:
    """The documents that the query of a link or a frame names."""
    for url, role in references:
        if "=" in url and role in (Role.LINK, Role.FRAME):
            # A script such as `view.php?file=a.pdf` finds its file in its own way.
            is_viewer = _VIEWER.search(urls.path(url)) and urls.extension(url) in ("html", "htm")
            for _, value in parse_qsl(url.partition("?")[2]):
                is_url = value.startswith(("http://", "https://")) or is_viewer
                if is_url and (named := urls.resolve(url, value)) and is_named_like_one(named):
                    yield Reference(named, Role.DOWNLOAD)


def on_file_hosts(references: Collection[Reference], page_url: str) -> list[str]:
    """The linked documents on other hosts that are still this site's own.

    A host is the site's if it is on the site's domain or is rented storage, or if the page takes its own images or
    styles from the same top folder there.
    """
    site = urls.site(page_url)
    linked = [url for url, role in references if role == Role.DOWNLOAD and urls.site(url) != site]
    if not (linked := list(filter(is_named_like_one, linked))):
        return []
    used = {_place(url) for url, role in references if role in (Role.IMAGE, Role.STYLE)} - {None}
    return [
        url
        for url in linked
        if _place(url) in used
        or _STORAGE.search(host := urls.host(url))
        or (host != urls.host(page_url) and not domains.is_foreign(url, page_url))
    ]


def _place(url: str) -> tuple[str, str] | None:
    """The host and the top folder. On a host that is named for files, the root counts as a folder too."""
    folder, _, rest = urls.path(url)[1:].partition("/")
    return (urls.site(url), folder * bool(rest)) if rest or _NAMED_FOR_FILES.search(urls.host(url)) else None
