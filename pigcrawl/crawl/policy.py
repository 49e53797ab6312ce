"""What a job requests, and what it keeps of the answers."""

from collections.abc import Callable

from pigcrawl.crawl.scope import Scope
from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.references import MEDIA_ROLES, Role
from pigcrawl.items import MEDIA, Outcome, Type
from pigcrawl.params import Arguments, WideArguments
from pigcrawl.store.catalog.crawls.addresses import Address

MAX_URL_LENGTH = 8000

_TYPE_OF_ROLE = {role: type for type, role in MEDIA_ROLES.items()}
_MAY_BE_ANYTHING = Role.SEED | Role.LINK | Role.FRAME | Role.DOWNLOAD


class Refusal(Exception):
    """An address ends without being kept."""

    def __init__(self, outcome: Outcome, reason: str | None = None, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.outcome, self.reason, self.retry_after = outcome, reason, retry_after


class Policy:
    def __init__(self, arguments: Arguments, keeps: frozenset[Type], scope: Scope, *, only_entries: bool) -> None:
        """With `only_entries`, the pages are those that feeds and sitemaps list, wherever they are."""
        self.arguments, self.scope, self.only_entries = arguments, scope, only_entries
        #: It visits many sites, of which some are always dead or slow, and none must hold up the job.
        self.is_wide = isinstance(arguments, WideArguments)
        self.reads_feeds = only_entries or (arguments.depth < 0 and Type.PAGE in keeps and not self.is_wide)
        self.goes_by_levels = arguments.depth >= 0
        #: Whether a page is read again when a shorter route to it turns up.
        self.rereads_nearer = False
        #: Where links are ranked, seeds go before any.
        self.seed_priority = 10 if self.is_wide else 0
        self._whole, self.parts = scope, 1
        #: The spider's own say on a link to a page.
        self.follows: Callable[[str], bool] = lambda url: True
        # People give a host with its port, or a whole address.
        written = (host if "://" in host else f"https://{host}" for host in arguments.insecure_hosts)
        self.insecure_hosts = {urls.host(url) for url in (urls.resolve(each, each) for each in written) if url}
        # A screenshot is made from what the job has.
        self._keeps = keeps | {Type.IMAGE, Type.ASSET} if arguments.screenshots else keeps

    def join(self, whole: Scope, parts: int) -> None:
        """The job is one of so many `parts`, which together have this scope."""
        self._whole, self.parts = whole, parts

    def resume(self, address: Address) -> None:
        """Take note of what an earlier run of the job has done."""

    def reason_not_to_ask(self, address: Address) -> str | None:
        """The last word on an address whose turn has come. If it is None, the address is requested."""
        return None

    def reason_to_skip(self, address: Address, role: Role) -> str | None:
        """Why `address` is not requested in this role; None if it is."""
        arguments, url, depth = self.arguments, address.url, address.depth
        if role == Role.CLONED:
            return None
        if role == Role.LINK and (reason := self._reason_to_skip_page(address)):
            return reason
        if role == Role.FRAME and self.is_wide and urls.site(url) != urls.site(address.referrer or url):
            return "out_of_scope"
        if not self.may_ask(url):
            return "other_site"
        if role == Role.SEED:
            return None
        if arguments.exclude and not inline.is_inline(url) and arguments.exclude.search(url):
            return "excluded"
        if len(url) > MAX_URL_LENGTH:
            return "url_too_long"
        if role == Role.FEED:
            return None if self.reads_feeds else "depth"
        # A file was judged by its name before it redirected, and a segment by its playlist.
        if (role == Role.DOWNLOAD and address.hops) or role in (Role.SEGMENT, Role.RESOURCE):
            return None
        expected = expected_type(url, role)
        # Stylesheets are where background pictures are named.
        if expected not in self._keeps and not (role == Role.STYLE and Type.IMAGE in self._keeps):
            return "type_not_kept"
        if expected == Type.FILE:
            if not (self.only_entries or self._is_own_site(url) or self.scope.covers(url)):
                return "out_of_scope"
            return "depth" if 0 <= arguments.depth < depth else None
        return None

    def may_ask(self, url: str) -> bool:
        """Whether anything at all may be requested from the site of `url`."""
        return self.arguments.other_sites or self._is_own_site(url)

    def only_lists(self, type: Type) -> bool:
        return type in MEDIA and not self.arguments.download

    def accept(self, address: Address, format: formats.Format) -> Type:
        """The type to keep an answer as, given the format that its bytes have. Raises Refusal."""
        roles = address.roles
        found = Type.AUDIO if format == formats.PLAYLIST and roles & Role.AUDIO else format.type
        if roles & Role.SEGMENT and found != Type.PAGE:
            return Type.ASSET
        if found == Type.FEED and roles & (_MAY_BE_ANYTHING | Role.FEED):
            return found
        if roles & Role.FEED and (roles == Role.FEED or found == Type.FILE):
            # Only reading it can tell: a sitemap may be packed, or plain text.
            return Type.FEED
        if roles & Role.RESOURCE and found != Type.PAGE and (found not in MEDIA or found not in self._keeps):
            return Type.ASSET
        found = Type.FILE if found == Type.FEED else found
        if found == Type.PAGE:
            if roles & (Role.SEED | Role.LINK | Role.FRAME | Role.RESOURCE):
                return found
            if not roles & Role.DOWNLOAD:
                raise Refusal(Outcome.FAILED, "wrong_type")
            if reason := self._reason_to_skip_page(address):
                is_picture = formats.type_by_name(address.url) in MEDIA and self.scope.is_own_site(address.url)
                raise Refusal(Outcome.FAILED, "wrong_type") if is_picture else Refusal(Outcome.SKIPPED, reason)
            return found
        if found not in MEDIA:
            if roles & Role.STYLE or (roles & Role.ASSET and formats.type_by_name(address.url) is None):
                return Type.ASSET
            # A video element may name a manifest, but an error message is no picture.
            if not roles & (_MAY_BE_ANYTHING | Role.ASSET):
                if not roles & Role.IMAGE and found == Type.FILE:
                    return found
                raise Refusal(Outcome.FAILED, "wrong_type")
        if found not in self._keeps:
            raise Refusal(Outcome.SKIPPED, "type_not_kept")
        return found

    def _is_own_site(self, url: str) -> bool:
        return self.scope.is_own_site(url) or (self.parts > 1 and self._whole.is_own_site(url))

    def _covers(self, address: Address) -> bool:
        return self.scope.covers(address.url)

    def _reason_to_skip_page(self, address: Address) -> str | None:
        include = self.arguments.include
        if not self.only_entries and not self._covers(address):
            return "out_of_scope"
        # It is the link that has to match, wherever that redirects to.
        if not address.hops and ((include and not include.search(address.url)) or not self.follows(address.url)):
            return "not_included"
        return "depth" if 0 <= self.arguments.depth < address.depth else None


def expected_type(url: str, role: Role) -> Type:
    if role == Role.DOWNLOAD:
        return formats.type_by_name(url) or formats.type_by_hint(url) or Type.FILE
    return Type.ASSET if role in (Role.STYLE, Role.ASSET) else _TYPE_OF_ROLE.get(role, Type.PAGE)
