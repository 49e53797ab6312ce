"""A scrapyd server, through its JSON API."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests

from pigcrawl.crawl.job.tickets import REFUSAL
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.jobs.scrapyd import passwords
from pigcrawl.seeds.seeds import without_login

PROJECT = "pigcrawl"
# Seconds to connect, and to get a response. scrapyd responds to nobody while it lists a new egg's spiders.
_TIMEOUTS = (5, 60)


class NodeError(PigcrawlError):
    """An error for a scrapyd server that does not respond, or that refuses a request."""


class Node:
    """A scrapyd server. Its password comes from the URL, `make scrapyd` or ~/.netrc, and is never in `name`."""

    def __init__(self, written: str) -> None:
        self._url = (written if "://" in written else f"http://{written}").strip().rstrip("/")
        self.name = without_login(self._url)
        with suppress(ValueError):
            parts = urlsplit(self._url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query:
                return
        raise ArgumentError(f"wrong scrapyd {self.name!r:.100}: give an address such as http://localhost:6800")

    def check(self) -> None:
        """Raise NodeError unless the server can run our spiders."""
        if PROJECT not in self._call("GET", "listprojects.json").get("projects", ()):
            raise NodeError(f"scrapyd at {self.name} has no project {PROJECT}: run `scrapyd-deploy`")

    def schedule(self, spider: str, scrapyd_id: str, settings: Mapping[str, Any]) -> None:
        written = {name: json.dumps(v) if isinstance(v, dict | list) else v for name, v in settings.items()}
        given = [f"{name}={value}" for name, value in written.items()]
        order = {"project": PROJECT, "spider": spider, "jobid": scrapyd_id, "setting": given}
        self._call("POST", "schedule.json", data=order)

    def cancel(self, scrapyd_id: str) -> None:
        with suppress(NodeError):
            self._call("POST", "cancel.json", data={"project": PROJECT, "job": scrapyd_id})

    def has(self, scrapyd_id: str) -> bool:
        """Whether the job is queued or running on this server. Raises NodeError."""
        found = self._call("GET", "status.json", params={"project": PROJECT, "job": scrapyd_id})
        return found.get("currstate") in ("pending", "running")

    def why_not_started(self, spider: str, scrapyd_id: str) -> str:
        log = f"/logs/{PROJECT}/{spider}/{scrapyd_id}.log"
        with suppress(requests.RequestException):
            for line in self._request("GET", log).text.splitlines():
                if REFUSAL in line:
                    return f"scrapyd at {self.name} did not start it: {line.partition(REFUSAL)[2]}"
        return f"scrapyd at {self.name} did not start it: it was cancelled, or see {self.name}{log}"

    def _request(self, method: str, path: str, **given: Any) -> requests.Response:
        url, parts = self._url, urlsplit(self._url)
        is_local = parts.scheme == "http" and parts.hostname in (passwords.HOST, "localhost") and not parts.username
        if is_local and (login := passwords.login(port := parts.port or 80)):
            # The password is for that node alone. `localhost` may be ::1, where another user could listen.
            url = f"http://{passwords.HOST}:{port}{parts.path}"
            given |= {"auth": login, "proxies": {"no_proxy": passwords.HOST}}
        return requests.request(method, url + path, timeout=_TIMEOUTS, **given)

    def _call(self, method: str, path: str, **given: Any) -> dict[str, Any]:
        try:
            answer = self._request(method, f"/{path}", allow_redirects=False, **given)
        except requests.RequestException:
            # The exception's message may contain the password.
            raise NodeError(f"scrapyd at {self.name} does not answer") from None
        if answer.status_code == 401:
            raise NodeError(f"scrapyd at {self.name} wants a user name and a password: put them into ~/.netrc")
        with suppress(ValueError, TypeError, KeyError):
            if (found := dict(answer.json()))["status"] == "ok":
                return found
            raise NodeError(f"scrapyd at {self.name} refuses: {str(found['message']).strip().splitlines()[-1]}")
        raise NodeError(f"{self.name} is no scrapyd of version 1.5 or later: it answered {answer.status_code}")
