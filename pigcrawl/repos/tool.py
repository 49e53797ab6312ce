"""The base class of the version-control tools, which runs their commands."""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import ClassVar, NamedTuple
from urllib.parse import quote

from pigcrawl.extract.urls.repositories import Repository

CHUNK = 2**18
# A watchdog. It kills the tool's process group, with any ssh, when the crawl finishes or dies and so closes a pipe.
_WATCHED = '(read _ <"$0"; kill -9 0) >/dev/null 2>&1 & exec "$@"'

Write = Callable[[bytes], None]


class ToolError(Exception):
    """A version-control tool failed. The message has the end of its output."""


class TrackedFile(NamedTuple):
    """One entry in a commit's list of files."""

    path: bytes
    #: The tool's own hash of the contents.
    stamp: str
    size: int
    #: `link` or `submodule`, if the entry is not a regular file.
    other: str | None = None


@dataclass
class Tool:
    """One clone in `folder`, and the tool that manages it. Its methods raise ToolError."""

    kind: ClassVar[str]
    #: The system package that installs the tool.
    package: ClassVar[str]

    repository: Repository
    folder: Path
    #: A network command fails after this many seconds without progress.
    timeout: float
    is_insecure: bool = False

    @classmethod
    def program(cls) -> str | None:
        return shutil.which(cls.kind)

    @classmethod
    def installation(cls) -> str:
        return f"{'brew' if sys.platform == 'darwin' else 'sudo apt-get'} install {cls.package}"

    async def pull(self) -> None:
        """Clone into the empty folder, or bring the clone up to date."""
        raise NotImplementedError

    async def head(self) -> str:
        """The newest commit of the default branch; empty if there is none."""
        raise NotImplementedError

    async def files(self, commit: str) -> list[TrackedFile]:
        raise NotImplementedError

    @asynccontextmanager
    async def reading(self, commit: str, wanted: Sequence[TrackedFile]) -> AsyncIterator[None]:
        """Within the block, `copy` works for the files that are `wanted`."""
        yield

    async def copy(self, file: TrackedFile, write: Write) -> None:
        raise NotImplementedError

    def command(self) -> list[str]:
        """The program, with the options that it always gets."""
        return [self.kind]

    def environment(self) -> dict[str, str]:
        return {**os.environ, "SSH_ASKPASS_REQUIRE": "never", "LANGUAGE": "en"}

    @property
    def url_with_login(self) -> str:
        """The URL with its password. Never put it on a command line, which every user of the machine can read."""
        if not self.repository.login:
            return self.repository.address
        scheme, _, rest = self.repository.address.partition("://")
        # An ssh URL still has the user name.
        host_and_path = re.sub("^[^/]*@", "", rest)
        return f"{scheme}://{':'.join(quote(part, safe='') for part in self.repository.login)}@{host_and_path}"

    @asynccontextmanager
    async def _started(
        self, *words: str | bytes, watch: int | None = None
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        """Start the tool in its own session, so that it has no terminal on which to ask for a password."""
        command = [*(["sh", "-c", _WATCHED, f"/dev/fd/{watch}"] if watch else []), *self.command(), *words]
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd=self.folder,
            env=self.environment(),
            start_new_session=True,
            pass_fds=[watch] if watch else [],
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.communicate()

    async def _run(self, *words: str | bytes) -> bytes:
        """Run a command that needs no network, and return its output."""
        async with self._started(*words) as process:
            output, errors = await process.communicate(b"")
        self._check(process, errors)
        return output

    async def _fetch(self, *words: str, typed: bytes = b"") -> bytes:
        """Run a command that may hang on the network. It continues as long as it prints output or the clone grows."""
        theirs, ours = os.pipe()
        said = bytearray()

        async def listen(stream: asyncio.StreamReader | None) -> None:
            while stream and (chunk := await stream.read(CHUNK)):
                said.extend(chunk)

        try:
            async with self._started(*words, watch=theirs) as process:
                assert process.stdin
                process.stdin.write(typed)
                process.stdin.close()
                ended = asyncio.gather(listen(process.stdout), listen(process.stderr), process.wait())
                progress = 0, await asyncio.to_thread(self._size)
                try:
                    while not (await asyncio.wait([ended], timeout=self.timeout))[0]:
                        before, progress = progress, (len(said), await asyncio.to_thread(self._size))
                        if progress == before:
                            raise ToolError(f"{self.kind} got no answer in time")
                finally:
                    ended.cancel()
                    with suppress(asyncio.CancelledError):
                        await ended
        finally:
            os.close(theirs)
            os.close(ours)
        self._check(process, bytes(said))
        return bytes(said)

    def _check(self, process: asyncio.subprocess.Process, said: bytes) -> None:
        if process.returncode:
            words = " ".join(" ".join(said.decode(errors="replace").splitlines()[-6:]).split())
            for secret in filter(None, self.repository.login or ()):
                words = words.replace(secret, "…").replace(quote(secret, safe=""), "…")
            raise ToolError(f"{self.kind} says: {words[:300].rstrip('.')}")

    def _size(self) -> int:
        size = 0
        for folder, _, names in os.walk(self.folder):
            for name in names:
                with suppress(OSError):
                    size += Path(folder, name).lstat().st_size
        return size


def copy_file(root: Path, path: bytes, write: Write) -> None:
    """Pass a file under `root` to `write`. Raises ToolError if it is missing, or its path goes through a link."""
    file = root.resolve() / os.fsdecode(path)
    try:
        if file.resolve() != file:
            raise ToolError(f"{file.name} is a link")
        with file.open("rb") as source:
            while chunk := source.read(CHUNK):
                write(chunk)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise ToolError(f"{file.name} was not written") from None
