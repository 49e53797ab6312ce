"""Mercurial, with a clone that has no working copy."""

import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from pigcrawl.repos.tool import Tool, ToolError, TrackedFile, Write, copy_file

# The environment variable that holds the URL with its password. Mercurial expands variables in a named path.
_SOURCE = "SOURCE_WITH_LOGIN"


class Mercurial(Tool):
    """A Mercurial clone."""

    kind, package = "hg", "mercurial"

    def command(self) -> list[str]:
        return ["hg", "--noninteractive"]

    def environment(self) -> dict[str, str]:
        # No settings are read, and so no hooks: not the user's, and not those of a repository on this machine.
        plain = {"HGPLAIN": "1", "HGRCPATH": "", "HGRCSKIPREPO": "1"}
        # Some releases expand a path more than once, so a `$` in the URL could name another variable.
        return super().environment() | plain | {_SOURCE: self.url_with_login.replace("$", "%24")}

    async def pull(self) -> None:
        if not (self.folder / ".hg").exists():
            await self._run("init")
        source = [*(["--insecure"] if self.is_insecure else []), f"--config=paths.source=${_SOURCE}", "source"]
        await self._fetch("pull", *source)
        # Choose the head as `hg clone` does. Ask the source, because our clone keeps commits that it has stripped.
        head = b""
        for name in ("@", "default"):
            with suppress(ToolError):
                head = head or await self._fetch("identify", "-r", name, "-T", "<{node}>", *source)
        head = head or await self._fetch("identify", "-r", "tip", "-T", "<{node}>", *source)
        (self.folder / "head").write_bytes(b"".join(re.findall(rb"<(?!0+>)([\da-f]{40})>", head)))

    async def head(self) -> str:
        return (self.folder / "head").read_text()

    async def files(self, commit: str) -> list[TrackedFile]:
        listed = await self._run("manifest", "--debug", "-r", commit, "-T", "{hash} {type} {path}\\0")
        lines = [line.split(b" ", 2) for line in listed.split(b"\0") if line]
        sized = await self._run("files", "-r", commit, "-T", "{size} {path}\\0") if lines else b""
        sizes = {path: int(size) for size, path in (line.split(b" ", 1) for line in sized.split(b"\0") if line)}
        return [
            TrackedFile(path, name.decode(), sizes[path], "link" if flag == b"@" else None)
            for name, flag, path in lines
        ]

    @asynccontextmanager
    async def reading(self, commit: str, wanted: Sequence[TrackedFile]) -> AsyncIterator[None]:
        """Write out all the wanted files in one call, since each call of `hg` takes a tenth of a second."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        try:
            if wanted:
                (self.folder / "out" / "list").write_bytes(b"\0".join(b"path:" + file.path for file in wanted))
                await self._run("cat", "-r", commit, "-o", "out/files/%p", "listfile0:out/list")
            yield
        finally:
            shutil.rmtree(self.folder / "out", ignore_errors=True)

    async def copy(self, file: TrackedFile, write: Write) -> None:
        copy_file(self.folder / "out" / "files", file.path, write)
