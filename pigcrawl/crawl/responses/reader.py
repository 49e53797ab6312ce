"""From a downloaded body to its item."""

from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.feeds.feed_items import FeedItems
from pigcrawl.crawl.fetch.previous import PreviousCapture
from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.item import Content, CrawledItem
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.responses.visits.apps import Moved
from pigcrawl.crawl.responses.visits.renderer import Renderer
from pigcrawl.extract import formats
from pigcrawl.extract.html import inline
from pigcrawl.extract.html.account import SignInState
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import Stored
from pigcrawl.extract.references import Hint, Role
from pigcrawl.extract.urls import routes
from pigcrawl.extract.walls import soft_404
from pigcrawl.items import HISTORY, SOFT_404, Facts, Outcome, PageRole, Type
from pigcrawl.store.catalog.crawls.addresses import Address


class ItemReader:
    """The maker of items. It has a body parsed, and a page rendered if it needs that. Raises Refusal and Moved."""

    def __init__(
        self,
        frontier: Frontier,
        policy: Policy,
        credentials: Credentials,
        parsers: Parsers,
        renderer: Renderer,
        feed_items: FeedItems,
    ) -> None:
        self._frontier, self._policy, self._credentials = frontier, policy, credentials
        self._parsers, self._renderer, self._feed_items = parsers, renderer, feed_items

    async def read(self, transfer: Transfer, headers: Stored) -> CrawledItem:
        """The item for a finished download. It is refused if it is unwanted, unreadable, or an error in disguise."""
        address, previous = transfer.address, transfer.previous
        content = Content(transfer.finish(), transfer.body, headers, self._credentials.is_signed_in(address))
        item = await self.item_for(address, content, previous)
        if previous and previous.size and not transfer.body.size:
            raise Refusal(Outcome.FAILED, "empty")
        if item.page:
            self._check_page(address, item.page, previous)
        return item

    async def item_for(
        self, address: Address, content: Content, previous: PreviousCapture | None = None
    ) -> CrawledItem:
        """The item for any content, whether it was downloaded, cloned or only listed."""
        if content.body and self._policy.only_lists(content.format.type):
            content.discard()
            content.body = None
        if address.roles == Role.RESOURCE and content.body and formats.is_fragment(content.format, content.body.head):
            content.format = content.format._replace(type=Type.ASSET)
            self._frontier.add_facts(address, Facts(is_fragment=True))
        item = CrawledItem(address, content)
        if keywords := self._policy.arguments.keywords:
            item["keywords"] = keywords
        is_new = not (previous and content.body and previous.sha256 == content.body.sha256)
        page_url = address.referrer if address.nesting == 1 else None
        document = await self._parsers.read(
            address, content, self._credentials.secrets, is_new=is_new, page_url=page_url
        )
        if document.page and content.body:
            document = await self._renderer.render(item, document, previous)
        elif routes.route_of(address.url):
            raise Moved(routes.without_route(address.url))
        item.fill(document)
        if document.feed:
            self._feed_items.take_in(document.feed, item)
        elif content.format.type == Type.FEED:
            raise Refusal(Outcome.FAILED, "wrong_type")
        return item

    def _check_page(self, address: Address, page: Page, previous: PreviousCapture | None) -> None:
        if address.roles & Role.SEED or inline.is_inline(address.url):
            return
        if address.marks & Hint.REVISION:
            page.role = PageRole.REVISION
        if page.role == PageRole.REVISION and not self._policy.arguments.history:
            raise Refusal(Outcome.SKIPPED, HISTORY)
        is_wanted = self._policy.arguments.keep_placeholders
        if not is_wanted and soft_404.is_missing(page, address.url, is_sent=bool(address.hops)):
            raise Refusal(Outcome.FAILED, SOFT_404)
        if address.roles & Role.DOWNLOAD and page.sign_in_state != SignInState.WALL:
            # A page that is named like a file is part of a site, and has links. A bare message is an error.
            is_bare = address.roles == Role.DOWNLOAD and not page.references
            if is_bare or (previous and previous.type != Type.PAGE):
                raise Refusal(Outcome.FAILED, "wrong_type")
        if address.roles == Role.DOWNLOAD:
            if not self._frontier.has_room:
                raise Refusal(Outcome.SKIPPED, "max_pages")
            self._frontier.in_flight[address] = True
