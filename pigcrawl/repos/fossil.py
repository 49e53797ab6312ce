"""Fossil, whose clone is one file that is never opened as a check-out."""

import asyncio
import sqlite3
from contextlib import closing

from pigcrawl.repos.tool import CHUNK, Tool, ToolError, TrackedFile, Write

_FILE, _USER = "clone.fossil", "pigcrawl"
_HEAD = """SELECT uuid FROM blob WHERE rid = coalesce(
    symbolic_name_to_rid(coalesce((SELECT value FROM config WHERE name = 'main-branch'), 'trunk')),
    symbolic_name_to_rid('tip'))"""
_FILES = """SELECT hex(filename) || ' ' || files.uuid || ' ' || max(0, coalesce(size, 0)) || ' ' || (perm IS 'l')
    FROM files_of_checkin('{}') AS files LEFT JOIN blob ON blob.uuid = files.uuid"""


class Fossil(Tool):
    """A Fossil clone."""

    kind = package = "fossil"

    def environment(self) -> dict[str, str]:
        # Fossil keeps its settings in the home folder, and needs a user name.
        return super().environment() | {"FOSSIL_HOME": str(self.folder), "FOSSIL_USER": _USER, "USER": _USER}

    async def pull(self) -> None:
        if self.repository.address.startswith("file:"):
            # To pull from a file, Fossil would serve it, and run the scripts in its settings.
            await asyncio.to_thread(self._copy_database)
        elif (self.folder / _FILE).exists():
            # Fossil refuses `--` here. The URL starts with its scheme, so it cannot pass for an option.
            await self._sync("pull", "-R", _FILE, self.url_with_login)
        else:
            # Without `--admin-user`, the clone's only user is the one in the URL, and our later pulls fail.
            await self._sync("clone", "--no-open", "--admin-user", _USER, "--", self.url_with_login, _FILE)

    async def head(self) -> str:
        found = "".join(await self._select(_HEAD))
        return found if found.isalnum() else ""

    async def files(self, commit: str) -> list[TrackedFile]:
        rows = map(str.split, await self._select(_FILES.format(commit)))
        return [
            TrackedFile(bytes.fromhex(path), name, int(size), "link" if link == "1" else None)
            for path, name, size, link in rows
        ]

    async def copy(self, file: TrackedFile, write: Write) -> None:
        if not file.stamp.isalnum():
            raise ToolError("its hash is no hash")
        async with self._started("artifact", "-R", _FILE, file.stamp) as process:
            while process.stdout and (chunk := await process.stdout.read(CHUNK)):
                write(chunk)
            self._check(process, (await process.communicate())[1])

    async def _sync(self, command: str, *words: str) -> None:
        """Clone or pull. The arguments hold the password, so they go through stdin. With `--once`, no URL is saved."""
        await self._fetch(command, "--once", "--args", "-", typed="".join(f"{word}\n" for word in words).encode())

    async def _select(self, query: str) -> list[str]:
        return [
            line.strip("'") for line in (await self._run("sql", "--readonly", "-R", _FILE, query)).decode().splitlines()
        ]

    def _copy_database(self) -> None:
        try:
            source = sqlite3.connect(f"{self.repository.address}?mode=ro", uri=True)
            with closing(source), closing(sqlite3.connect(self.folder / _FILE)) as copy:
                source.execute("SELECT uuid FROM blob LIMIT 1")
                source.backup(copy)
        except sqlite3.Error as error:
            raise ToolError(f"it is no Fossil repository: {error}") from None
