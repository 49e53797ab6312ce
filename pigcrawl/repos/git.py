"""git, with a bare clone: nothing is checked out, so no link, filter or submodule comes into play."""

import asyncio
import base64
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from pigcrawl.repos.tool import CHUNK, Tool, ToolError, TrackedFile, Write

_HEAD = "refs/pigcrawl/head"
_OTHER = {b"120000": "link", b"160000": "submodule"}
_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "credential.interactive": "false",
    "fetch.recurseSubmodules": "no",
    # Both of these would keep running in the background.
    "gc.auto": "0",
    "maintenance.auto": "false",
    # The crawl follows redirects itself, so that its guards apply.
    "http.followRedirects": "false",
}


class Git(Tool):
    """A bare git clone."""

    kind = package = "git"

    def command(self) -> list[str]:
        return ["git", "--git-dir=."]

    def environment(self) -> dict[str, str]:
        settings = _SETTINGS | ({"http.sslVerify": "false"} if self.is_insecure else {})
        if login := self.repository.login:
            # The password goes in the environment, because any user can read a command line.
            settings["http.extraHeader"] = f"Authorization: Basic {base64.b64encode(':'.join(login).encode()).decode()}"
        found = super().environment() | {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (name, value) in enumerate(settings.items()):
            found |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        never_asking = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
        return found | never_asking | {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}

    async def pull(self) -> None:
        await self._run("init", "--bare", "--quiet", "--template=")
        # `HEAD*` is a pattern, so it does not fail if the repository is empty or its HEAD names no branch.
        refs = f"+HEAD*:{_HEAD}*", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"
        await self._fetch("fetch", "--progress", "--prune", "--update-shallow", "--", self.repository.address, *refs)

    async def head(self) -> str:
        listed = await self._run("for-each-ref", "--format=%(refname) %(objectname)", _HEAD, "refs/heads")
        heads = dict(line.split() for line in listed.decode(errors="replace").splitlines())
        return next(
            (heads[name] for name in (_HEAD, "refs/heads/main", "refs/heads/master", *heads) if name in heads), ""
        )

    async def files(self, commit: str) -> list[TrackedFile]:
        found = []
        for line in filter(None, (await self._run("ls-tree", "-r", "-z", "--long", commit)).split(b"\0")):
            facts, _, path = line.partition(b"\t")
            mode, _, name, size = facts.split()
            found.append(TrackedFile(path, name.decode(), int(size) if size.isdigit() else 0, _OTHER.get(mode)))
        return found

    @asynccontextmanager
    async def reading(self, commit: str, wanted: Sequence[TrackedFile]) -> AsyncIterator[None]:
        async with self._started("cat-file", "--batch") as self._reader:
            yield

    async def copy(self, file: TrackedFile, write: Write) -> None:
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{file.stamp}\n".encode())
        try:
            left = int((await self._reader.stdout.readline()).split()[2])
            while left:
                write(chunk := await self._reader.stdout.readexactly(min(left, CHUNK)))
                left -= len(chunk)
            await self._reader.stdout.readline()
        except (IndexError, asyncio.IncompleteReadError):
            raise ToolError("git could not read it") from None
