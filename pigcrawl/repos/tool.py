"""What the version-control tools have in common."""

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
# It ends the tool's whole group, with any ssh, once the crawl has let go of a pipe: because it is done, or has died.
_WATCHED = '(read _ <"$0"; kill -9 0) >/dev/null 2>&1 & exec "$@"'

Write = Callable[[bytes], None]


class ToolError(Exception):
    """With the tool's last words."""


class Tracked(NamedTuple):
    path: bytes
    #: The tool's own name for these contents.
    stamp: str
    size: int
    #: `link` or `submodule`, for what is not a file.
    other: str | None = None


@dataclass
class Tool:
    """One clone, in `folder`. Its methods raise ToolError."""

    kind: ClassVar[str]
    #: The name of its package.
    package: ClassVar[str]

    repository: Repository
    folder: Path
    #: Seconds without progress.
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

    async def files(self, commit: str) -> list[Tracked]:
        raise NotImplementedError

    @asynccontextmanager
    async def reading(self, commit: str, wanted: Sequence[Tracked]) -> AsyncIterator[None]:
        """Within the block, `copy` works for the files that are `wanted`."""
        yield

    async def copy(self, file: Tracked, write: Write) -> None:
        raise NotImplementedError

    def command(self) -> list[str]:
        """The program, with the options that it always gets."""
        return [self.kind]

    def environment(self) -> dict[str, str]:
        return {**os.environ, "SSH_ASKPASS_REQUIRE": "never", "LANGUAGE": "en"}

    @property
    def address_with_login(self) -> str:
        """It must not be in a command's words, which every user of the machine can read."""
        if not self.repository.login:
            return self.repository.address
        scheme, _, rest = self.repository.address.partition("://")
        # An address for ssh still has the user's name.
        host_and_path = re.sub("^[^/]*@", "", rest)
        return f"{scheme}://{':'.join(quote(part, safe='') for part in self.repository.login)}@{host_and_path}"

    @asynccontextmanager
    async def _started(
        self, *words: str | bytes, watch: int | None = None
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        """In a session of its own, it has no terminal on which to ask for a password."""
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
        """A command that needs no network. Returns its output."""
        async with self._started(*words) as process:
            output, errors = await process.communicate(b"")
        self._check(process, errors)
        return output

    async def _fetch(self, *words: str, typed: bytes = b"") -> bytes:
        """A command that may hang on the network. It goes on for as long as it says something, or the clone grows."""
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
    """Read a file that a tool has written under `root`, through no link."""
    file = root.resolve() / os.fsdecode(path)
    try:
        if file.resolve() != file:
            raise ToolError(f"{file.name} is a link")
        with file.open("rb") as source:
            while chunk := source.read(CHUNK):
                write(chunk)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise ToolError(f"{file.name} was not written") from None
