"""Spider arguments, declared once. The command's options, the web form and the reference come from these models."""

import copy
import difflib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from pigcrawl.errors import ArgumentError


def _split_words(value: object) -> object:
    return value.split() if isinstance(value, str) else value


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _viewport(value: object) -> str:
    size = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×,]\s*([0-9]{1,9})\s*", str(value))
    if not size or not all(100 <= int(side) <= 8000 for side in size.groups()):
        raise ValueError("give a width and a height from 100 to 8000, such as 1280x1024")
    return f"{int(size[1])}x{int(size[2])}"


def _pattern(value: object) -> object:
    try:
        return re.compile(value) if isinstance(value, str) else value
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"give a valid regular expression ({error})") from None


def _search_engine(value: object) -> str:
    if not re.fullmatch(r"https?://[^/@\s]+(?:/\S*)?", address := str(value).strip()):
        raise ValueError("give an http or https address; a user name and a password go into ~/.netrc")
    return address


def _as_list(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


_Commas = BeforeValidator(_split_commas)
_Pattern = Annotated[re.Pattern[str] | None, BeforeValidator(_pattern)]
_Words = Annotated[list[str], _Commas]
_Scope = Literal["prefix", "host", "domain", "any"]
_MediaType = Literal["image", "video", "audio"]


_RULES: dict[str, dict[str, Any]] = {
    "negative": {"negative_regex": _Pattern, "negative_keywords": _Words},
    "url": {"url_regex": _Pattern, "url_keywords": _Words},
    "files": {"blocked_extensions": _Words, "allowed_extensions": _Words},
}
_MAX_RULES_BYTES = 2**20

NO_SEEDS = "give an address to start from, as url or in urls_file"


def _rules(value: object) -> dict[str, Any]:
    """Read and check a sweep's rules. The job saves the rules themselves, so that it does not depend on their file."""
    if isinstance(value, str | Path):
        try:
            with Path(value).expanduser().open("rb") as file:
                value = json.loads(file.read(_MAX_RULES_BYTES))
        except OSError as error:
            raise ValueError(error.strerror) from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"give a JSON file of at most 1 MiB ({error})") from None
    if not isinstance(value, dict) or not all(name in _RULES and isinstance(value[name], dict) for name in value):
        raise ValueError(f"give an object with any of the sections {', '.join(_RULES)}")
    rules: dict[str, Any] = {section: {} for section in value}
    for section, name in [(each, name) for each in value for name in value[each]]:
        if name not in _RULES[section]:
            raise ValueError(f"the section {section} has {' and '.join(_RULES[section])}, and no {name}")
        try:
            checked: Any = TypeAdapter(_RULES[section][name]).validate_python(value[section][name])
        except ValidationError as error:
            raise ValueError(f"{section}.{name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
        rules[section][name] = getattr(checked, "pattern", checked)
    return rules


class Arguments(BaseModel):
    """The arguments that every spider takes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    #: A run that differs only in these continues the same job. Its seeds are compared separately.
    incidental: ClassVar[frozenset[str]] = frozenset(
        {"url", "urls_file", "max_pages", "delay", "connections", "timeout", "retries", "fresh"}
        | {"cookies", "allow_private", "insecure_hosts", "allow_traps", "keep_placeholders"}
    )

    url: Annotated[list[str], BeforeValidator(_split_words)] = Field(
        [], description="Seeds, separated by white space. A bare domain means https, then http if nothing answers."
    )
    urls_file: Path | None = Field(None, description="A list of seeds: text, CSV, TSV or a workbook.")
    depth: int = Field(
        -1, ge=-1, lt=2**31, description="Links to follow from a seed: 0 is the seed alone, -1 is no limit."
    )
    max_pages: int = Field(
        -1, ge=-1, lt=2**31, description="Pages to keep; -1 is no limit. A higher limit continues the job."
    )
    scope: _Scope = Field(
        "prefix", description="Which pages to follow: under the seed's folder, on its host, on its domain, or any."
    )
    other_sites: bool = Field(True, description="Whether other sites are asked for anything, even what a page embeds.")
    include: _Pattern = Field(
        None, description="Follow only links to pages whose address matches this regular expression."
    )
    exclude: _Pattern = Field(
        None, description="Request no address that matches this regular expression, even if a page embeds it."
    )
    keywords: _Words = Field([], description="Comma-separated tags, searchable on all that the job keeps.")
    download: bool = Field(True, description="Whether to fetch media. If not, it is listed with its context.")
    screenshots: bool = Field(
        False, description="Whether to take a screenshot of each page. The job then also keeps pictures and assets."
    )
    viewport: Annotated[str, BeforeValidator(_viewport)] = Field(
        "1280x1024", description="The browser's window, as width x height in pixels."
    )
    render: Literal["never", "auto", "always"] = Field(
        "auto", description="Which pages a browser reads. With auto, those where it proves to add something."
    )
    cookies: Path | None = Field(None, description="A browser's cookies.txt, to crawl while signed in.")
    delay: float | None = Field(
        None,
        ge=0,
        description="Seconds between pages on a host, and four times the wait between other files: 1, or 0 on loopback."
        " A longer Crawl-delay wins.",
    )
    connections: int | None = Field(None, ge=1, description="Connections to a host: 2, or 16 on loopback.")
    timeout: float = Field(30, gt=0, description="Seconds without progress before a request is given up.")
    retries: int | None = Field(
        None, ge=0, le=100, description="Further tries of a request that fails: 3, or 1 in a topic or a sweep."
    )
    max_size: ByteSize = Field(
        ByteSize(4 * 2**30), gt=0, description="Bytes for one file, such as 500000 or 50MB. A page is held to 20 MiB."
    )
    allow_private: bool = Field(False, description="Whether a name in urls_file may resolve to a private address.")
    insecure_hosts: _Words = Field([], description="Comma-separated hosts whose certificate is not checked.")
    allow_traps: Annotated[list[str], BeforeValidator(_split_words)] = Field(
        [],
        description="Traps and machinery not to skip, as the summary names them, separated by white space; or all."
        " A new one continues the job.",
    )
    history: bool = Field(True, description="Whether to keep the old revisions of a wiki's pages or a forge's files.")
    keep_placeholders: bool = Field(
        False,
        description="Whether to keep what looks like a bot check, consent form, parked domain, error or soft 404.",
    )
    fresh: bool = Field(False, description="Start a new job although an unfinished one matches.")

    @property
    def has_seeds(self) -> bool:
        return bool(self.url or self.urls_file or getattr(self, "searxng", None))

    @classmethod
    def parse(cls, given: Mapping[str, Any], *, needs_seeds: bool = True) -> Self:
        """Validate `given`, or raise an ArgumentError that names the first wrong argument."""
        for name, value in given.items():
            # Bytes of a command line that are not UTF-8 arrive as lone surrogates, which cannot be stored.
            if name not in FILES and re.search("[\ud800-\udfff]", "".join(map(str, _as_list(value)))):
                raise ArgumentError(f"wrong {name}: it is not UTF-8 text")
        try:
            # Forms and scripts pass an unset argument as an empty string.
            arguments = cls(**{name: value for name, value in given.items() if value not in ("", None)})
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ")
            if not problem["loc"]:
                raise ArgumentError(message) from None
            name = str(problem["loc"][0])
            if problem["type"] == "extra_forbidden":
                raise ArgumentError(cls._unknown(name)) from None
            if problem["type"] == "missing":
                raise ArgumentError(f"give {name}: {FIELDS[name].description}") from None
            raise ArgumentError(f"wrong {name} {str(given[name])!r:.200}: {message[0].lower()}{message[1:]}") from None
        if needs_seeds and not arguments.has_seeds:
            raise ArgumentError(NO_SEEDS)
        return arguments

    @classmethod
    def _unknown(cls, name: str) -> str:
        if takers := [mode for mode, model in MODES.items() if name in model.model_fields]:
            return f"the argument {name} belongs to the {' and '.join(takers)} spider"
        guess = difflib.get_close_matches(name, cls.model_fields, n=1)
        return f"unknown argument {name}" + (f"; did you mean {guess[0]}?" if guess else "")

    def defining(self) -> dict[str, Any]:
        """The arguments that choose what to keep, where they differ from their defaults."""
        return self.model_dump(mode="json", exclude=set(self.incidental), exclude_defaults=True)

    def options(self) -> dict[str, Any]:
        """The other arguments, which `retry` repeats, where they differ from their defaults."""
        options = self._portable(include=set(self.incidental - {"url", "urls_file", "fresh"}), exclude_defaults=True)
        return options | ({"max_pages": self.max_pages} if self.max_pages >= 0 else {})

    def given(self) -> dict[str, Any]:
        """The arguments that were given, as a project saves them."""
        return self._portable(exclude_unset=True)

    def _portable(self, **chosen: Any) -> dict[str, Any]:
        values = self.model_dump(mode="json", **chosen)
        files = (name for name in values if isinstance(getattr(self, name), Path))
        return values | {name: str(getattr(self, name).expanduser().absolute()) for name in files}


def _with_default(name: str, default: object) -> Any:
    field = copy.copy(Arguments.model_fields[name])
    field.default = default
    return field


class TextArguments(Arguments):
    """Pages alone."""

    markdown: bool = Field(True, description="Whether items carry the page as Markdown.")


class ImagesArguments(Arguments):
    """Pages, and every image with the words around it."""


class MediaArguments(Arguments):
    """Pages, images, video and audio."""

    types: Annotated[list[_MediaType], _Commas] = Field(
        ["image", "video", "audio"], min_length=1, description="Comma-separated kinds of media to keep."
    )


class SiteArguments(Arguments):
    """All that an offline copy needs."""

    screenshots: bool = _with_default("screenshots", True)


class FeedArguments(Arguments):
    """What is new in a site's feeds and sitemaps."""

    scope: _Scope = _with_default("scope", "host")


class RepoArguments(Arguments):
    """The files of a repository."""


class WideArguments(Arguments):
    """The arguments of the spiders that visit many sites."""

    incidental = Arguments.incidental | {"server_delay", "server_connections"}

    server_delay: float | None = Field(
        None, ge=0, description="Seconds between requests to all hosts that share an IP address: a tenth of delay."
    )
    server_connections: int | None = Field(
        None, ge=1, description="Connections to all hosts that share an IP address: 8, or connections if that is more."
    )


class TopicArguments(WideArguments):
    """Pages that match a query, on any site."""

    query: str = Field(description="What a page's title or main text must match, in the language of searches.")
    patience: int = Field(0, ge=0, le=100, description="Pages in a row that do not match, which the crawl may cross.")
    searxng: Annotated[str | None, BeforeValidator(_search_engine)] = Field(
        None, description="The address of a SearXNG search engine, whose results are seeds."
    )
    search: str | None = Field(None, description="What to ask the search engine, if not the query.")
    search_results: int = Field(50, ge=1, le=1000, description="Seeds to take from the search engine.")
    scope: _Scope = _with_default("scope", "any")
    max_pages: int = _with_default("max_pages", 20_000)


class SweepArguments(WideArguments):
    """A few pages of each domain in a list."""

    incidental = WideArguments.incidental | {"addon"}

    rules: Annotated[dict[str, Any] | Path | None, BeforeValidator(_rules)] = Field(
        None, description="A JSON file that says which pages are wanted, in place of about, contact and legal pages."
    )
    allow_extensions: _Words = Field(
        [], description="Comma-separated extensions of files to keep at any level, such as pdf."
    )
    block_extensions: _Words = Field([], description="Comma-separated extensions to skip.")
    max_pages_per_domain: int = Field(50, ge=1, description="Pages to ask a domain for, and as many other files.")
    keep_html: bool = Field(True, description="Whether to store pages. If not, their fields are extracted at once.")
    stylesheets: bool = Field(
        True, description="Whether to request the stylesheets and scripts that show which text a page hides."
    )
    addon: Path | None = Field(None, description="A Python file with a subclass of pigcrawl.FileExtractor.")
    scope: _Scope = _with_default("scope", "host")


class ProductsArguments(Arguments):
    """A shop's pages, and a record of each product."""

    scope: _Scope = _with_default("scope", "host")


#: The web form offers each mode with its model's docstring.
MODES: dict[str, type[Arguments]] = {
    "text": TextArguments,
    "images": ImagesArguments,
    "media": MediaArguments,
    "site": SiteArguments,
    "feed": FeedArguments,
    "repo": RepoArguments,
    "topic": TopicArguments,
    "sweep": SweepArguments,
    "products": ProductsArguments,
}
#: The arguments of every spider.
FIELDS = {name: field for model in MODES.values() for name, field in model.model_fields.items()}
#: The arguments that name a local file.
FILES = frozenset(name for name, field in FIELDS.items() if Path in (field.annotation, *get_args(field.annotation)))
