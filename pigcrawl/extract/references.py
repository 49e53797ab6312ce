"""What a page or a stylesheet points to."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from pigcrawl.items import Type


class Role(IntEnum):
    """Why an address is wanted. The values are bits, stored in the catalog: an address can have several."""

    SEED = 1
    LINK = 2
    FRAME = 4
    IMAGE = 8
    VIDEO = 16
    AUDIO = 32
    STYLE = 64
    ASSET = 128
    #: A link that is named like a picture, a video, a sound or a document.
    DOWNLOAD = 256
    #: What a video's or a sound's playlist names.
    SEGMENT = 512
    #: A feed or a sitemap.
    FEED = 1024
    #: A browser asked for it while it rendered a page.
    RESOURCE = 2048
    #: A repository, or a file in one. No request is made for it.
    CLONED = 4096


MEDIA_ROLES = {Type.IMAGE: Role.IMAGE, Type.VIDEO: Role.VIDEO, Type.AUDIO: Role.AUDIO}
#: The roles of what a page only links to. It needs all the rest to be shown whole.
LINKED = Role.SEED | Role.LINK | Role.DOWNLOAD | Role.FEED | Role.CLONED


class Reference(NamedTuple):
    url: str
    role: Role


#: From an address and what it is wanted as, to where its copy is; None if there is none.
Locate = Callable[[str, Role], str | None]
