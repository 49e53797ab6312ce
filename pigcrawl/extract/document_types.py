"""Telling documents from other files, by their names and MIME types."""

import re

from pigcrawl.extract import urls

_NAME = re.compile(r"pdf|(?:doc|ppt|pps|xls)[xm]?|od[tps]|rtf|epub")
_MIME = re.compile(
    r"\w+/(?:x-)?(?:pdf|rtf|msword|epub\+zip|vnd\.(?:ms-(?:exc|pow|word)|openxml|oasis\.opendocument).*)"
)
# A document's first bytes may show only that it is a zip, or nothing.
_VAGUE = re.compile(r"\w+/(?:(?:x-)?(?:zip.*|ole-storage|cfb|download)|octet-stream|force-download)")


def is_named_like_one(url: str) -> bool:
    return bool(_NAME.fullmatch(urls.extension(url)))


def is_document(mime: str, url: str = "") -> bool:
    return bool(_MIME.fullmatch(mime) or (url and _VAGUE.fullmatch(mime) and is_named_like_one(url)))


def may_be_document(mime: str) -> bool:
    return bool(_MIME.fullmatch(mime) or _VAGUE.fullmatch(mime))
