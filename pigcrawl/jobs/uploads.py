"""Files that a user has sent for a crawl. They have a path only while the crawl starts."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, BinaryIO

from pigcrawl.errors import PigcrawlError
from pigcrawl.seeds.lists.list_file import SAVED_ROWS


def safe_name(given: str) -> str:
    """A plain file name for whatever a browser has called its upload."""
    name = re.sub(r"[^\w .,()+-]", "_", re.split(r"[/\\]", given)[-1])[-60:].strip(" .") or "upload"
    return f"_{name}" if name == SAVED_ROWS else name


class Upload:
    """A copy of `content` in a file that has no path, so that nothing is left behind if the process dies."""

    def __init__(self, name: str, content: BinaryIO) -> None:
        self.name, self._file = name, TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(content, self._file)

    def __del__(self) -> None:
        self._file.close()

    def save(self, folder: Path) -> Path:
        folder.mkdir(exist_ok=True)
        self._file.seek(0)
        with (folder / self.name).open("wb") as file:
            shutil.copyfileobj(self._file, file)
        return folder / self.name


@contextmanager
def with_paths(arguments: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the arguments with a temporary file for each `Upload`. An error's message has only the file's name."""
    with TemporaryDirectory(prefix="pigcrawl-") as scratch:
        uploads = {name: value for name, value in arguments.items() if isinstance(value, Upload)}
        try:
            yield {**arguments, **{name: upload.save(Path(scratch, name)) for name, upload in uploads.items()}}
        except PigcrawlError as error:
            raise type(error)(re.sub(rf"{re.escape(scratch)}/\w+/", "", str(error))) from None
