"""References: the URLs that a page or a stylesheet points to, each with its role."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from pigcrawl.items import Type


class Role(IntEnum):
    """The reason why a URL is wanted. The values are bit flags, stored in the catalog; a URL can have several."""

    SEED = 1
    LINK = 2
    FRAME = 4
    IMAGE = 8
    VIDEO = 16
    AUDIO = 32
    STYLE = 64
    ASSET = 128
    #: A link whose URL is named like an image, video, audio or document file.
    DOWNLOAD = 256
    #: A file that a video or audio playlist names.
    SEGMENT = 512
    #: A feed or a sitemap.
    FEED = 1024
    #: A browser requested the URL while it rendered a page.
    RESOURCE = 2048
    #: A repository, or a file in one. No request is made for it.
    CLONED = 4096


MEDIA_ROLES = {Type.IMAGE: Role.IMAGE, Type.VIDEO: Role.VIDEO, Type.AUDIO: Role.AUDIO}
#: The roles of URLs that a page only links to. A page needs all the others in order to display fully.
LINKED = Role.SEED | Role.LINK | Role.DOWNLOAD | Role.FEED | Role.CLONED


class Hint(IntEnum):
    """A flag for what a page says about one of its URLs. The values are bits, stored among the URL's marks."""

    NOFOLLOW = 4096
    #: A wiki's link to a page that nobody has written.
    RED_LINK = 8192
    #: A part of the software that only restates the site, such as a sign-in form or a diff.
    MACHINERY = 16384
    #: An old revision of a page, or a list of those.
    REVISION = 32768
    #: One of the software's lists of pages.
    INDEX = 65536
    #: No scope or trap rules it out: the software has only so many of these, or it is a document on the site's file
    #: host.
    OWN = 131072
    #: A sitemap lists it, or a page names it as its canonical URL.
    CANONICAL = 262144


#: The hints that count against a URL. It keeps one only while every link to it gives that hint.
AGAINST = Hint.NOFOLLOW | Hint.RED_LINK | Hint.MACHINERY | Hint.REVISION
IN_FAVOUR = Hint.INDEX | Hint.OWN | Hint.CANONICAL


class Reference(NamedTuple):
    """A URL that a page or a file points to, and its role there."""

    url: str
    role: Role


#: Maps a URL and its role to the location of its local copy; None if there is no copy.
Locate = Callable[[str, Role], str | None]
