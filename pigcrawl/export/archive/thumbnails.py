"""The thumbnails for an archive's grid of pictures."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from pigcrawl.export.planning.plan import IS_WHOLE, PlanRow
from pigcrawl.export.work import ExportRun
from pigcrawl.extract import formats
from pigcrawl.extract.images.thumbnails import DISPLAYABLE_IMAGES, SMALL_BYTES, thumbnail
from pigcrawl.items import Type
from pigcrawl.viewer.packages import thumbnail_name

_BOX = (360, 288)


def files(work: ExportRun) -> Iterator[tuple[str, bytes]]:
    """Yield a thumbnail for each picture that is large, or that a browser cannot show."""
    conditions = IS_WHOLE, f"type = '{Type.IMAGE}'", f"mime != '{formats.SVG.mime}'"
    pictures = work.counted("shrinking", work.plan.each(*conditions, by="sha256"), work.plan.count(*conditions))
    distinct = (next(copies) for _, copies in groupby(pictures, attrgetter("sha256")))
    for item, small in work.process(_made, filter(_needs_one, distinct)):
        if small and isinstance(small, bytes):
            yield thumbnail_name(item.sha256), small


def _needs_one(item: PlanRow) -> bool:
    return item.mime not in DISPLAYABLE_IMAGES or Path(item.path or "").stat().st_size > SMALL_BYTES


def _made(item: PlanRow) -> bytes:
    return thumbnail(Path(item.path or ""), _BOX)
