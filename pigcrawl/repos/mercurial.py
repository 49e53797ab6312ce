"""Mercurial, with a clone that has no working copy."""

import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from pigcrawl.repos.tool import Tool, Tracked, Write, copy_file


class Mercurial(Tool):
    kind, package = "hg", "mercurial"

    def command(self) -> list[str]:
        return ["hg", "--noninteractive"]

    def environment(self) -> dict[str, str]:
        # No settings are read, and so no hooks: not the user's, and not those of a repository on this machine.
        return super().environment() | {"HGPLAIN": "1", "HGRCPATH": "", "HGRCSKIPREPO": "1"}

    async def pull(self) -> None:
        if not (self.folder / ".hg").exists():
            await self._run("init")
        await self._fetch("pull", *(["--insecure"] if self.is_insecure else []), "--", self.address_with_login)

    async def head(self) -> str:
        return (await self._run("log", "-r", "first(present(default) + max(all()))", "-T", "{node}")).decode()

    async def files(self, commit: str) -> list[Tracked]:
        listed = await self._run("manifest", "--debug", "-r", commit, "-T", "{hash} {type} {path}\\0")
        lines = [line.split(b" ", 2) for line in listed.split(b"\0") if line]
        sized = await self._run("files", "-r", commit, "-T", "{size} {path}\\0") if lines else b""
        sizes = {path: int(size) for size, path in (line.split(b" ", 1) for line in sized.split(b"\0") if line)}
        return [
            Tracked(path, name.decode(), sizes[path], "link" if flag == b"@" else None) for name, flag, path in lines
        ]

    @asynccontextmanager
    async def reading(self, commit: str, wanted: Sequence[Tracked]) -> AsyncIterator[None]:
        """One call writes them all out, since each call takes a tenth of a second."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        try:
            if wanted:
                (self.folder / "out" / "list").write_bytes(b"\0".join(b"path:" + file.path for file in wanted))
                await self._run("cat", "-r", commit, "-o", "out/files/%p", "listfile0:out/list")
            yield
        finally:
            shutil.rmtree(self.folder / "out", ignore_errors=True)

    async def copy(self, file: Tracked, write: Write) -> None:
        copy_file(self.folder / "out" / "files", file.path, write)
