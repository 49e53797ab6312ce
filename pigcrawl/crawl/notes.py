"""The lines that a run adds to its job's summary."""

from collections.abc import Iterable

#: The start of a note about a URL that failed.
UNREAD = "Could not read"

_MAX_NOTES = 20


class Notes:
    """A job's notes, each once. Unless `lists_sites`, the job has so many sites that their troubles go in a table."""

    def __init__(self, lines: Iterable[str] = (), *, lists_sites: bool = True) -> None:
        self.lines, self._lists_sites = list(dict.fromkeys(lines)), lists_sites
        #: Whether the lines have changed since they were last saved.
        self.has_news = False

    def add(self, line: str) -> None:
        if line not in self.lines and len(self.lines) < _MAX_NOTES:
            self.lines.append(line)
            self.has_news = True

    def add_about_a_site(self, line: str) -> None:
        if self._lists_sites:
            self.add(line)

    def update(self, start: str, rest: str) -> None:
        """Add a line, in place of any other that has the same `start`."""
        self.lines = [line for line in self.lines if not line.startswith(start)]
        self.add(start + rest)
