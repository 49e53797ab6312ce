"""What the pages of a site have in common."""

from collections import Counter

from pigcrawl.extract.walls.gists import Gist

_SAMPLES, _LEAST_SAMPLES = 30, 2


class Template:
    """The lines, links, styles and images that most of a site's first pages have."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._samples: set[int] = set()
        self._pages, self._has_style = 0, False
        self.parts: set[str] = set()

    @property
    def is_plain(self) -> bool:
        """Whether the site has shown that it does without a template and without styles."""
        return self._pages > _LEAST_SAMPLES and not (self.parts or self._has_style)

    def learn(self, gist: Gist) -> None:
        """Learn from a kept page. A short one with no links is left out, since it may yet prove to be a wall."""
        self._pages += 1
        self._has_style = self._has_style or (self._pages <= _SAMPLES and gist.has_style)
        if len(self._samples) < _SAMPLES and (gist.leads or not gist.is_short) and gist.signature not in self._samples:
            self._samples.add(gist.signature)
            self._counts.update(gist.parts)
            least = max(_LEAST_SAMPLES, 0.6 * len(self._samples))
            parts = {part for part in self.parts | gist.parts if self._counts[part] >= least}
            # Lines alone, such as "Read more", make no template, and two pages may share some links by chance.
            found = [part for part in parts if part.startswith("http")]
            is_sure = any(self._counts[url] > _LEAST_SAMPLES or ".css" in url for url in found)
            self.parts = parts if is_sure and len(parts) > 1 else set()
        if len(self._samples) == _SAMPLES:
            self._counts.clear()

    def fits(self, gist: Gist) -> bool:
        return bool(self.parts) and 2 * len(self.parts & gist.parts) >= len(self.parts)

    def is_foreign(self, gist: Gist) -> bool:
        """Whether the site has a template, and the page has next to nothing of it."""
        return 5 * len(self.parts & gist.parts) < len(self.parts)
