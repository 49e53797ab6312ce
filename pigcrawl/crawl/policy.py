"""A mode's policy: which URLs a job requests, which responses it keeps, and how it treats hosts.

This is the policy for a crawl of one site. A mode that differs has a subclass beside its spider.
"""

from collections.abc import Callable, Iterable
from typing import ClassVar

from pigcrawl.crawl.failures import OF_THE_HOST, Refusal
from pigcrawl.crawl.scope import Scope
from pigcrawl.extract import document_types, formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.references import MEDIA_ROLES, Hint, Role
from pigcrawl.extract.urls import routes
from pigcrawl.extract.urls.actions import is_action
from pigcrawl.items import HISTORY, MACHINERY, MEDIA, RED_LINK, Outcome, Shortfall, Type
from pigcrawl.params import Arguments
from pigcrawl.seeds.seeds import GivenSeeds, Seed, read_seeds
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

MAX_URL_LENGTH = 8000
#: The name of the commands among the machinery, for `allow_traps`.
ACTIONS = "action-links"

_TYPE_OF_ROLE = {role: type for type, role in MEDIA_ROLES.items()}
_MAY_BE_ANYTHING = Role.SEED | Role.LINK | Role.FRAME | Role.DOWNLOAD


class Policy:
    """The decisions that differ between modes. The rest of the crawl asks here, and never which mode it is in."""

    #: The default of `CONCURRENT_REQUESTS`, and how many idle connections stay open for each of those requests.
    concurrent_requests: ClassVar[int] = 64
    idle_connections: ClassVar[int] = 1
    #: Whether hosts with the same IP address share the limits of `server_limits`.
    shares_servers: ClassVar[bool] = False
    #: The time for a whole response, as a multiple of `timeout`. None is no limit.
    response_limit: ClassVar[int | None] = None
    #: Seconds before each further try of a request.
    retry_delays: ClassVar[tuple[float, ...]] = (0.5, 1.5, 4)
    #: A host is suspended once it has asked us to wait so many seconds, or failed so many URLs, with no good response.
    longest_wait: ClassVar[float] = 15 * 60
    most_failures: ClassVar[int] = 25
    #: Whether a suspended host's URLs fail. If not, they stay pending, and the job ends as stopped.
    gives_up_hosts: ClassVar[bool] = False
    #: Whether the job sees enough of each site to learn its template, and to notice when it is shut out.
    learns_sites: ClassVar[bool] = True
    #: Whether the summary advises on a seed that has moved to another site, and on a wrong certificate.
    advises_on_sites: ClassVar[bool] = True
    #: Whether a subclass may do without seeds, and take those of its `start` instead.
    can_start_empty: ClassVar[bool] = True
    seed_priority: ClassVar[float] = 0
    #: Whether a page is read again when a shorter route to it turns up.
    rereads_nearer: ClassVar[bool] = False
    #: Whether pages wait until every feed and sitemap has been read.
    reads_feeds_first: ClassVar[bool] = False
    #: Whether a recrawl asks for the URLs that nothing links to any more: of the previous run, and of older runs.
    rechecks_previous_run: ClassVar[bool] = True
    rechecks_older_runs: ClassVar[bool] = True

    def __init__(self, arguments: Arguments, keeps: frozenset[Type], follows: Callable[[str], bool]) -> None:
        """`keeps` are the types to keep, and `follows` is the spider's own test of a link to a page."""
        self.arguments, self._follows = arguments, follows
        # A screenshot is made from what the job has stored.
        self._keeps = keeps | {Type.IMAGE, Type.ASSET} if arguments.screenshots else keeps
        # People give a host with its port, or a whole URL.
        written = (host if "://" in host else f"https://{host}" for host in arguments.insecure_hosts)
        self.insecure_hosts = {urls.host(url) for url in (urls.resolve(each, each) for each in written) if url}
        self.set_seeds([])

    @property
    def reads_feeds(self) -> bool:
        return self.arguments.depth < 0 and Type.PAGE in self._keeps

    @property
    def reads_linked_files(self) -> bool:
        """Whether to request the files that show which text is hidden. A job that keeps assets has them anyway."""
        return Type.ASSET not in self._keeps

    @property
    def rechecks_of_a_change(self) -> int:
        """How often a recrawl may ask again for a page that seems changed, until it gets another response."""
        return int(self.learns_sites and self.rechecks_previous_run)

    @property
    def goes_by_levels(self) -> bool:
        """Whether a level of depth starts only when the one before has ended."""
        return self.arguments.depth >= 0

    @property
    def completes_entries(self) -> bool:
        """Whether a feed's entry counts as fetched once its file is in the vault."""
        return False

    def check(self) -> None:
        """Raise ArgumentError for a wrong argument that the argument model cannot notice."""

    def read_seeds(self) -> GivenSeeds:
        """The seeds in the arguments. Raises ArgumentError."""
        return read_seeds(self.arguments)

    def find_seeds(self, seeds: list[Seed], notes: list[str]) -> list[str]:
        """More seeds for a new job, beside the given ones. It may add to the summary's `notes`."""
        return []

    def doubts(self, given: GivenSeeds) -> list[str]:
        """Notes for the summary, about arguments that may not mean what the user intended."""
        return []

    def set_seeds(self, seeds: list[Seed], learned: Iterable[str] = ()) -> None:
        """`learned` are the folders that earlier runs of the job have added to its scope."""
        self.seeds, self.parts = seeds, 1
        self._seed_by_site: dict[str, int] = {}
        self._seeds_with_sites = 0
        self.scope = self._whole = Scope(self.arguments.scope, [seed.url for seed in seeds], learned)

    def add_seed(self, url: str) -> None:
        """Take the URL of a request from `start` as a seed, unless another seed's scope has it already."""
        if self.seed_of(url) is None or not self.scope.covers(url):
            self.seeds.append(Seed(url))
            self.scope.add_seed(url)

    def seed_of(self, url: str) -> int | None:
        """The position of the first seed on the site of `url`."""
        # Most jobs never ask, and are spared the table.
        for position in range(self._seeds_with_sites, len(self.seeds)):
            self._seed_by_site.setdefault(urls.site(self.seeds[position].url), position)
        self._seeds_with_sites = len(self.seeds)
        return self._seed_by_site.get(urls.site(url))

    def join(self, whole: Scope, parts: int) -> None:
        """Make the job one of so many `parts`, which together have the scope `whole`."""
        self._whole, self.parts = whole, parts

    def describe(self) -> str:
        """What the job is after, for the first line of its log."""
        return self.scope.describe() if self.arguments.has_seeds else "the pages that the spider asks for"

    def resume(self, address: Address) -> None:
        """Called for each URL that an earlier run of the job has saved."""

    def is_feed(self, seed: str) -> bool:
        """Whether a seed may be a feed or a sitemap that its first bytes do not give away."""
        return "sitemap" in urls.file_name(seed)

    def host_key(self, url: str) -> str:
        """URLs with the same key share a queue, a delay and a number of connections."""
        return urls.host(url).removeprefix("www.")

    def server_limits(self, delay: float, connections: int) -> tuple[float, int]:
        """The delay and the connections for all hosts on one IP address, given those of its first host."""
        return delay, connections

    def blames_host(self, url: str, reason: str | None) -> bool:
        """Whether a failure counts towards suspending its host."""
        return reason in OF_THE_HOST and self.scope.is_own_site(url)

    def reason_to_skip(self, address: Address, role: Role) -> str | None:
        """Why a URL is not admitted to the frontier in this role; None if it is."""
        arguments, url, depth = self.arguments, address.url, address.depth
        if role == Role.CLONED:
            return None
        if role == Role.LINK and (reason := self._reason_to_skip_page(address)):
            return reason
        if role == Role.SEED:
            return None if self.may_ask(url) else "other_site"
        if reason := self.reason_to_forbid(url):
            return reason
        if role == Role.FEED:
            return None if self.reads_feeds else "depth"
        # A file was judged by its name before it redirected, and a segment by its playlist.
        if (role == Role.DOWNLOAD and address.hops) or role in (Role.SEGMENT, Role.RESOURCE):
            return None
        expected = expected_type(url, role)
        # Stylesheets are where background images are named.
        if expected not in self._keeps and not (role == Role.STYLE and Type.IMAGE in self._keeps):
            return "type_not_kept"
        if expected == Type.FILE:
            if not (self._is_own_site(url) or self._covers(address) or address.marks & Hint.OWN):
                return "out_of_scope"
            return "depth" if 0 <= arguments.depth < depth else None
        return None

    def reason_to_forbid(self, url: str) -> str | None:
        """Why a URL that is no seed may not be requested for any purpose; None if it may."""
        if not self.may_ask(url):
            return "other_site"
        if self.arguments.exclude and not inline.is_inline(url) and self.arguments.exclude.search(url):
            return "excluded"
        return "url_too_long" if len(url) > MAX_URL_LENGTH else None

    def reason_to_leave_out(self, address: Address) -> tuple[str, str | None] | None:
        """Why an admitted URL is not worth a request, and the name by which `allow_traps` lets it through."""
        marks, allowed = address.marks, self.arguments.allow_traps
        if address.roles & Role.SEED:
            return None
        if marks & Hint.RED_LINK:
            return RED_LINK, None
        if marks & Hint.REVISION and not self.arguments.history:
            return HISTORY, None
        if (
            address.roles & (Role.LINK | Role.FRAME)
            and not address.roles & ~_MAY_BE_ANYTHING
            and is_action(address.url)
        ):
            name = ACTIONS
        elif marks & Hint.MACHINERY:
            name = MACHINERY
        else:
            return None
        return None if name in allowed or "all" in allowed else (MACHINERY, name)

    def reason_not_to_ask(self, address: Address) -> str | None:
        """The last check, when a URL's turn has come. If it returns None, the URL is requested."""
        return None

    def may_ask(self, url: str) -> bool:
        """Whether anything at all may be requested from the site of `url`."""
        return self.arguments.other_sites or self._is_own_site(url)

    def keeps(self, type: Type) -> bool:
        return type in self._keeps

    def only_lists(self, type: Type) -> bool:
        """Whether files of this type get an item without being downloaded."""
        return type in MEDIA and not self.arguments.download

    def accept(self, address: Address, format: formats.Format) -> Type:
        """The type to keep a response as, given the format of its first bytes. Raises Refusal."""
        roles = address.roles
        found = Type.AUDIO if format in (formats.PLAYLIST, formats.MANIFEST) and roles & Role.AUDIO else format.type
        if roles & Role.SEGMENT and found != Type.PAGE:
            return Type.ASSET
        if found == Type.FEED and roles & (_MAY_BE_ANYTHING | Role.FEED):
            return found
        if roles & Role.FEED and (roles == Role.FEED or found == Type.FILE):
            # Only reading it can tell: a sitemap may be packed, or plain text.
            return Type.FEED
        is_content = found in MEDIA or document_types.is_document(format.mime, address.url)
        if roles & Role.RESOURCE and found != Type.PAGE and not (is_content and found in self._keeps):
            return Type.ASSET
        found = Type.FILE if found == Type.FEED else found
        if found == Type.PAGE:
            if roles & (Role.SEED | Role.LINK | Role.FRAME | Role.RESOURCE):
                return found
            if not roles & Role.DOWNLOAD:
                # The XML that a stylesheet loads may have a stylesheet of its own.
                if roles & (Role.ASSET | Role.SEGMENT) and format.extension == "xml":
                    return Type.ASSET
                raise Refusal(Outcome.FAILED, "wrong_type")
            if reason := self._reason_to_skip_page(address):
                is_image = formats.type_by_name(address.url) in MEDIA and self.scope.is_own_site(address.url)
                raise Refusal(Outcome.FAILED, "wrong_type") if is_image else Refusal(Outcome.SKIPPED, reason)
            return found
        if found not in MEDIA:
            if roles & Role.STYLE or (roles & Role.ASSET and formats.type_by_name(address.url) is None):
                return Type.ASSET
            # A video element may name a manifest, but an error message is no image.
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
        return self.scope.covers(address.url) or bool(address.marks & Hint.OWN and self.scope.is_own_site(address.url))

    def _reason_to_skip_page(self, address: Address) -> str | None:
        if self.arguments.render == "never" and routes.route_of(address.url) and self._covers(address):
            return Shortfall.NO_BROWSER
        # The spider has asked for such a page itself, so only the depth limit holds.
        include, is_free = self.arguments.include, address.marks & Mark.CUSTOM
        if not is_free and not self._covers(address):
            return "out_of_scope"
        # It is the link that has to match, wherever it redirects to.
        if not (is_free or address.hops) and (
            (include and not include.search(address.url)) or not self._follows(address.url)
        ):
            return "not_included"
        return "depth" if 0 <= self.arguments.depth < address.depth else None


def expected_type(url: str, role: Role) -> Type:
    """The type that a URL probably has, by its role and its name."""
    if role == Role.DOWNLOAD:
        return formats.type_by_name(url) or formats.type_by_hint(url) or Type.FILE
    return Type.ASSET if role in (Role.STYLE, Role.ASSET) else _TYPE_OF_ROLE.get(role, Type.PAGE)
