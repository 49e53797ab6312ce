"""Subversion, with a working copy that has no externals. Its symbolic links are on disk, and are never followed."""

import os
from xml.etree import ElementTree

from pigcrawl.repos.tool import Tool, TrackedFile, Write, copy_file


class Subversion(Tool):
    """A Subversion working copy."""

    kind, package = "svn", "subversion"

    def command(self) -> list[str]:
        return ["svn", "--non-interactive", "--no-auth-cache"]

    def environment(self) -> dict[str, str]:
        # svn refuses a file whose name the locale cannot encode.
        return super().environment() | {"LC_ALL": "C.UTF-8"}

    async def pull(self) -> None:
        if (self.folder / ".svn").exists():
            await self._run("cleanup")
        # svn takes what follows the last `@` for a revision, so the URL ends with an empty one.
        await self._update("checkout", f"{self.repository.address}@", ".")

    async def head(self) -> str:
        return (await self._run("info", "--show-item", "revision")).decode().strip()

    async def files(self, commit: str) -> list[TrackedFile]:
        if await self.head() != commit:
            await self._update(f"update -r {commit}", ".")
        found = []
        for entry in ElementTree.fromstring(await self._run("info", "--xml", "--recursive")).iter("entry"):
            if entry.get("kind") == "file":
                path = entry.attrib["path"].encode()
                file, stamp = self.folder / os.fsdecode(path), entry.findtext("wc-info/checksum", "")
                size = file.lstat().st_size if os.path.lexists(file) else 0
                found.append(TrackedFile(path, stamp, size, "link" if file.is_symlink() else None))
        return found

    async def copy(self, file: TrackedFile, write: Write) -> None:
        copy_file(self.folder, file.path, write)

    async def _update(self, how: str, *targets: str) -> None:
        user, password = self.repository.login or ("", "")
        options = [f"--username={user}", "--password-from-stdin"] if user else []
        if self.is_insecure:
            options.append("--trust-server-cert-failures=unknown-ca,cn-mismatch,expired,not-yet-valid,other")
        await self._fetch(*how.split(), "--ignore-externals", *options, "--", *targets, typed=f"{password}\n".encode())
