"""Walls in the place of a file, and walls that are not HTML."""

from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.walls.probes import gist_of_text
from pigcrawl.crawl.walls.replacements import TERSE
from pigcrawl.extract import formats
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.references import Role
from pigcrawl.extract.walls import signs, soft_404
from pigcrawl.extract.walls.gists import LONG, SHORT, Gist
from pigcrawl.items import Type, Wall

ASKED_AS_A_PAGE = Role.SEED | Role.LINK | Role.DOWNLOAD


def gist(transfer: Transfer) -> Gist | None:
    """The gist of a body that is text, and short enough to be an error message; else None."""
    if transfer.body.size > LONG:
        return None
    found = formats.sniff(transfer.body.head, transfer.content_type)
    return gist_of_text(transfer.body.read(), found, transfer.address.url, transfer.content_type)


def error_message(transfer: Transfer) -> Wall | None:
    """The wall, if the body is an error as JSON, XML or plain text."""
    address, previous, body = transfer.address, transfer.previous, transfer.body
    if body.size > SHORT:
        # A stack trace starts with what it is.
        said = gist(transfer) if previous and previous.type == Type.PAGE else None
        return signs.hinted(said.prose[:1], "") if said else None
    found = formats.sniff(body.head, transfer.content_type)
    is_changed = previous and previous.sha256 != body.sha256
    is_other_kind = is_changed and previous and previous.mime != found.mime and previous.type != Type.ASSET
    if is_other_kind and previous and 4 * body.size < previous.size and found.type in (Type.FILE, Type.ASSET):
        said = gist(transfer)
        return (said and (signs.named([], said.prose) or signs.hinted([], said.text))) or Wall.PLACEHOLDER
    is_linked = address.roles & ASKED_AS_A_PAGE and not signs.is_sample(address.url)
    has_halved = is_changed and previous and 2 * body.size < previous.size
    if not (is_linked or is_other_kind or has_halved) or not (said := gist(transfer)):
        return None
    if signs.is_json_error(said.text):
        return Wall.PLACEHOLDER
    if is_other_kind:
        return signs.named([], said.prose) or signs.hinted([], said.text)
    return signs.named([], said.prose) if found.type == Type.FILE and len(said.text) < TERSE else None


def has_gone(transfer: Transfer) -> bool:
    """Whether a stored file has given way to a page that says "not found". Only that page's start has been read."""
    head = transfer.body.head
    if not transfer.previous or formats.sniff(head, transfer.content_type).type != Type.PAGE:
        return False
    page = read_page(head, transfer.address.url, transfer.content_type)
    return soft_404.says_so([page.title, page.heading])
