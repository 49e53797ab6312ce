"""How the `sweep` mode crawls: which pages of a domain are wanted at each level, and how many."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from pigcrawl.extract import formats, urls
from pigcrawl.extract.records import extractors
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls.domains import domain
from pigcrawl.items import Outcome, Type
from pigcrawl.modes import SWEEP_LEVELS
from pigcrawl.params import SweepArguments
from pigcrawl.seeds.seeds import GivenSeeds
from pigcrawl.spiders.wide import WidePolicy
from pigcrawl.store.catalog.crawls.addresses import Address

OVER_BUDGET = "max_pages_per_domain"

# In English, Dutch, German, French, Spanish, Italian, Portuguese, Swedish, Danish, Norwegian, Finnish and Polish.
_ABOUT = (
    r"about|who.?we.?are|our.?(?:story|company|team)|\bover\b|over.?ons|wie.?(?:zijn.?wij|wij.?zijn)|(?:ue|ü|u)ber.?uns"
    r"|unternehmen|propos\b|qui.?sommes|qui[eé]nes.?somos|nosotros|acerca|chi.?siamo|quem.?somos|\bsobre\b|\bom.?oss?\b"
    r"|meist[aä]\b|\bo.?(?:nas|firmie)\b"
)
_CONTACT = r"[ck]onta[ck]t|contat[to]|yhteys|find.?us|klantenservice|anfahrt|coordonn[eé]es"
_LEGAL = (
    r"l[eé]gal|imprint|impressum|colo(?:f|ph)on|disclaimer|\bterms|conditions|voorwaarden|\b(?:agb|cg[uv])\b"
    r"|condiciones|condizioni|\btermos|vil(?:lkor|k[aå]+r)|regulamin|priva[ct]|datenschutz|confidentialit|integritet"
    r"|personvern|tietosuoja|prywatno|cookie"
)
_DEFAULT_RULES = {
    "url": {"url_regex": f"{_ABOUT}|{_CONTACT}|{_LEGAL}"},
    "negative": {"negative_regex": r"/(?:cart|basket|checkout|winkelwagen|warenkorb|panier|cdn-cgi|wp-admin)(?:/|$)"},
}
_BLOCKED = ("pdf", "png", "jpg", "jpeg")
_COUNTED = Role.LINK | Role.FRAME | Role.DOWNLOAD


class SweepPolicy(WidePolicy):
    """The policy that goes by levels and keywords. Each seed has its own scope, which follows the seed if it moves."""

    arguments: SweepArguments
    # A domain that has begun ends before another begins, and a slow one keeps no other at its level.
    goes_by_levels, rereads_nearer = False, True
    can_start_empty = False

    def __init__(self, arguments: SweepArguments, keeps: frozenset[Type], follows: Callable[[str], bool]) -> None:
        super().__init__(arguments, keeps, follows)
        rules = arguments.rules if isinstance(arguments.rules, dict) else _DEFAULT_RULES
        self._positive, self._negative = (_patterns(rules.get(name, {}), name) for name in ("url", "negative"))
        files = rules.get("files", {})
        self._allowed = _extensions([*files.get("allowed_extensions", ()), *arguments.allow_extensions])
        self._blocked = _extensions([*files.get("blocked_extensions", _BLOCKED), *arguments.block_extensions])
        #: By seed: the other sites where it has landed, or their registered domains if `scope` is `domain`.
        self._adopted: dict[int, tuple[str, ...]] = {}
        self._asked: set[int] = set()
        self._spent: Counter[tuple[int, bool]] = Counter()

    @property
    def reads_linked_files(self) -> bool:
        return self.arguments.stylesheets and super().reads_linked_files

    @property
    def rechecks_of_a_change(self) -> int:
        """A random choice among a few texts is often the same twice, and a firm has no other pages to show that."""
        return 4

    def check(self) -> None:
        if self.arguments.addon:
            extractors.load(self.arguments.addon)

    def doubts(self, given: GivenSeeds) -> list[str]:
        doubt = "The list has no column headed `id` or `identifier`, so each domain is its own identifier."
        return [doubt] if self.arguments.urls_file and not any(row.identifier for row in given.rows) else []

    def describe(self) -> str:
        return f"a few {super().describe()}"

    def resume(self, address: Address) -> None:
        if address.roles & Role.SEED:
            if not address.hops or (address.type == Type.PAGE and not address.facts):
                self.adopt(address)
        elif address.status or address.outcome == Outcome.FAILED:
            self.reason_not_to_ask(address)

    def adopt(self, seed: Address) -> None:
        """Add to a seed's scope its own site, or the one where it has landed, but none that only forwards it."""
        if (place := self._place(seed.url)) not in self._places(seed.seed):
            self._adopted[seed.seed] = (*self._adopted.get(seed.seed, ()), place)
        if not self.scope.is_own_site(seed.url):
            self.scope.add_seed(seed.url)

    def is_keyword_page(self, url: str) -> bool:
        return _matches(self._positive, urls.path(url)) or _matches(self._positive, url.partition("?")[2])

    def reason_to_skip(self, address: Address, role: Role) -> str | None:
        if role == Role.DOWNLOAD and (extension := urls.extension(address.url)) in self._allowed | self._blocked:
            if extension not in self._allowed:
                return "blocked_extension"
            role = Role.LINK
        reason = super().reason_to_skip(address, role)
        if role == Role.SEED and not address.hops:
            self.adopt(address)
        return reason

    def reason_not_to_ask(self, address: Address) -> str | None:
        if address.roles & ~_COUNTED or address.hops or address.number in self._asked:
            return None
        is_page = address.roles != Role.DOWNLOAD
        # The seed is one of its pages.
        if self._spent[address.seed, is_page] + is_page >= self.arguments.max_pages_per_domain:
            return OVER_BUDGET
        self._spent[address.seed, is_page] += 1
        self._asked.add(address.number)
        return None

    def accept(self, address: Address, format: formats.Format) -> Type:
        if format.type != Type.PAGE and self._allowed & {urls.extension(address.url), format.extension}:
            return Type.FILE if format.type in (Type.FEED, Type.ASSET) else format.type
        return super().accept(address, format)

    def _covers(self, address: Address) -> bool:
        is_own = self._place(address.url) in self._places(address.seed) or self.scope.kind == "any"
        return is_own and self.scope.covers(address.url)

    def _reason_to_skip_page(self, address: Address) -> str | None:
        extension = urls.extension(address.url)
        if (reason := super()._reason_to_skip_page(address)) or extension in self._allowed:
            return reason
        if extension in self._blocked:
            return "blocked_extension"
        # It is the link that is judged, wherever that redirects to.
        if address.hops:
            return None
        if _matches(self._negative, urls.path(address.url)):
            return "negative_match"
        if address.depth > SWEEP_LEVELS:
            return "depth"
        return "no_keyword" if address.depth > 1 and not self.is_keyword_page(address.url) else None

    def _places(self, seed: int) -> tuple[str, ...]:
        return self._place(self.seeds[seed].url), *self._adopted.get(seed, ())

    def _place(self, url: str) -> str:
        return domain(urls.host(url)) if self.scope.kind == "domain" else urls.site(url)


def _patterns(section: dict[str, str], name: str) -> list[re.Pattern[str]]:
    keywords = (".*".join(map(re.escape, words.split())) for words in section.get(f"{name}_keywords", ()))
    written = [(section.get(f"{name}_regex") or "").strip(), "|".join(filter(None, keywords))]
    return [re.compile(each, re.IGNORECASE) for each in written if each]


def _matches(patterns: list[re.Pattern[str]], part: str) -> bool:
    return bool(part) and any(pattern.search(form) for form in {part, unquote(part)} for pattern in patterns)


def _extensions(written: Iterable[str]) -> set[str]:
    return {word.lower().lstrip("*.") for each in written for word in each.replace(",", " ").split()} - {""}
