"""Recognising the software that made a page, and applying what is known about it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import quote, urlencode

from pigcrawl.extract import urls
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.roles.known_software import KNOWN
from pigcrawl.extract.html.roles.software import OWN_INDEX, REVISION, Software, filled

#: Gives the URL of an `href` on the page; None if it has none.
Resolve = Callable[[str], str | None]

_MOST_SIGNS, _LONGEST_SIGN = 40, 600


class Installation:
    """One known program, as a page of a site shows it."""

    def __init__(self, software: Software, elements: Elements, url: str, resolve: Resolve) -> None:
        self.software, self._elements, self._url, self._resolve = software, elements, url, resolve
        self._variables: dict[str, str] = {}
        for variable in software.variables:
            links = (link for selector in variable.selectors for link in self.links(selector))
            found = next(filter(None, (re.search(variable.pattern, urls.local(link)) for link in links)), None)
            self._variables |= found.groupdict() if found else {}
        self._placed: dict[str, int] = {}
        for place, pattern in software.places_on(urls.local(url), self._variables):
            for link in self.links(place.selector):
                # A page's link to itself must not decide its role.
                if link != url and pattern.search(urls.local(link)):
                    self._placed.setdefault(link, place.hint)

    def links(self, selector: str) -> Iterator[str]:
        """The URLs on the page's own site that the selected elements link to."""
        for node in self._elements.css(selector):
            if (url := self._resolve(node.attrs.sget("href"))) and urls.site(url) == urls.site(self._url):
                yield url

    def hint_for(self, url: str) -> int | None:
        if url in self._placed:
            return self._placed[url]
        return self.software.hint_for(urls.local(url), self._variables)

    def is_beacon(self, url: str) -> bool:
        return bool(self.software.beacons and re.search(self.software.beacons, urls.local(url)))

    def is_index_page(self) -> bool:
        return bool(self.software.index_page and self._elements.css_first(self.software.index_page))

    def is_side_page(self) -> bool:
        return bool(self.software.side_page and self._elements.css_first(self.software.side_page))

    def unlinked(self) -> dict[str, int]:
        """The URLs that are worth fetching although no link leads to them, with their hints."""
        found = dict.fromkeys(self._lists(), OWN_INDEX)
        if twins := self.software.twins:
            found |= {re.sub(twins[1], "", url): REVISION for url in self.links(twins[0]) if re.search(twins[1], url)}
        return found

    def _lists(self) -> list[str]:
        paths = filter(None, (filled(path, self._variables) for path in self.software.lists))
        found = [urls.origin(self._url) + quote(path, "/?=&:") for path in paths]
        if found and self.software.choices and (select := self._elements.css_first(self.software.choices)):
            name = select.attrs.sget("name")
            found += [_asking(found[0], {name: option.attrs.sget("value")}) for option in select.css("option")]
        form = self._elements.css_first(self.software.next_button) if self.software.next_button else None
        if form and (action := self._resolve(form.attrs.sget("action"))):
            fields = {each.attrs.sget("name"): each.attrs.sget("value") for each in form.css("input[type=hidden]")}
            found.append(_asking(action.partition("?")[0], fields))
        return found


def _asking(url: str, fields: dict[str, str]) -> str:
    return url + ("&" if "?" in url else "?") + urlencode(fields)


def installations(elements: Elements, url: str, resolve: Resolve) -> list[Installation]:
    """The known programs that made a page. A shop within a blog is two."""
    metas = (meta for meta in elements.named("meta") if meta.attrs.sget("name").lower() == "generator")
    signs = [f"generator={meta.attrs.sget('content')}" for meta in metas]
    for node in elements.named("html", "body"):
        signs.append(f"{node.tag}=" + " ".join(f"{name}={value}" for name, value in node.attributes.items()))
    for node in elements.css("script[src], link:is([rel~=stylesheet i], [rel~=icon i])")[:_MOST_SIGNS]:
        signs.append(f"asset={node.attrs.sget('src') or node.attrs.sget('href')}")
    shown = "\n".join(sign[:_LONGEST_SIGN] for sign in signs).lower()
    return [Installation(software, elements, url, resolve) for software in _recognised(shown)]


@lru_cache(256)
def _recognised(signs: str) -> list[Software]:
    return [software for software in KNOWN if re.search(software.sign, signs)]
