"""Registered domains, by the Public Suffix List."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from pigcrawl.extract import urls

if TYPE_CHECKING:
    from tldextract import TLDExtract


def is_foreign(url: str, page: str) -> bool:
    return domain(urls.host(url)) != domain(urls.host(page))


def is_public_suffix(name: str) -> bool:
    """Whether anyone may register a domain under `name`, as under `co.uk`."""
    return not _suffixes()(name).domain


def has_public_suffix(name: str) -> bool:
    return bool(_suffixes()(name).suffix)


@lru_cache(4096)
def domain(host: str) -> str:
    return _suffixes()(host).top_domain_under_public_suffix or host.removeprefix("www.")


@cache
def _suffixes() -> "TLDExtract":
    from tldextract import TLDExtract

    # The list that comes with the library: nothing is downloaded. Its private part keeps `a.github.io` from `b`.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
