"""The catalog's tables. A change here needs a migration, and a test compares the two."""

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, Table

from pigcrawl.items import GONE
from pigcrawl.store.catalog.packed_columns import PackedContext, PackedText

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


class _PlainText(sa.TypeDecorator[str]):
    """PostgreSQL's text, ordered by its bytes as SQLite's is. It cannot hold NUL."""

    impl = sa.Text(collation="C")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


TEXT = sa.Text().with_variant(_PlainText(), "postgresql")
_LONG_TEXT = PackedText().with_variant(_PlainText(), "postgresql")
#: An integer of 64 bits in either database.
WHOLE = sa.Integer().with_variant(sa.BigInteger(), "postgresql")


def _digest(length: int) -> sa.String:
    return sa.String(length).with_variant(_PlainText(), "postgresql")


#: Options for a query that may have more rows than fit in memory. SQLite always gives them one by one.
STREAM = {"stream_results": True}


def storable(id: int) -> int:
    """Clamp an id that a user gave to the range that a database can compare."""
    return max(0, min(id, 2**62))


# Times are UTC.

#: One row, which tells a search index or a vault whether it belongs to this catalog.
identity = Table(
    "identity",
    metadata,
    Column("token", _digest(32), primary_key=True),
    # A vault has been marked with the token: see `pairing.py`.
    Column("is_paired", Boolean, nullable=False, server_default=sa.false()),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", WHOLE, primary_key=True),
    # Equal for runs of the same command.
    Column("key", _digest(64), nullable=False, index=True),
    Column("mode", TEXT, nullable=False),
    # As in `jobs.Job`, or `queued`. A job with parts takes its status from them.
    Column("status", TEXT, nullable=False),
    Column("seeds", JSON, nullable=False),
    Column("arguments", JSON, nullable=False),
    # The other arguments of the last run, for `retry`. They can name a local file, so no export may have them.
    Column("options", JSON, nullable=False),
    # How many seeds, the first ones, the user typed. Those after them came from a file.
    Column("typed_seeds", WHOLE, nullable=False),
    # How many seeds, the last ones, came from a search engine.
    Column("found_seeds", WHOLE, nullable=False, server_default="0"),
    Column("keywords", JSON, nullable=False),
    # The folders that the seeds' pages and redirects added to the scope.
    Column("prefixes", JSON, nullable=False),
    # The number of URLs with each outcome, and of kept URLs with each type.
    Column("counts", JSON, nullable=False),
    Column("notes", JSON, nullable=False),
    # What kept the last run from finishing.
    Column("obstacles", JSON, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("finished_at", DateTime),
    # The spider's name, if it is another project's and so differs from the mode.
    Column("spider", TEXT),
    # The job that this is a part of. That job has the `list_rows`, and no `addresses` rows of its own.
    Column("part_of", WHOLE, index=True),
    # For a run on scrapyd: its id there, and the node if pigcrawl has sent it.
    Column("scrapyd_id", TEXT),
    Column("scrapyd", TEXT),
    # The user's extractor file, for a job that was sent to other machines.
    Column("addon", sa.LargeBinary),
    # Its scope in words, as it was when its last run ended.
    Column("scope", TEXT),
    # The seeds that were given with a password. The password itself is never stored.
    Column("password_seeds", JSON, nullable=False, server_default="[]"),
    sqlite_autoincrement=True,
)

files = Table(
    "files",
    metadata,
    Column("sha256", _digest(64), primary_key=True),
    Column("md5", _digest(32), nullable=False, index=True),
    Column("size", sa.BigInteger, nullable=False),
    Column("mime", TEXT, nullable=False),
    Column("width", WHOLE),
    Column("height", WHOLE),
    Column("in_vault", Boolean, nullable=False),
    Column("first_seen", DateTime, nullable=False),
    Column("last_seen", DateTime, nullable=False),
)

#: Packed by `extract/images/fingerprints.py`; empty for an image that cannot have a fingerprint.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("sha256", ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True),
    Column("fingerprint", sa.LargeBinary, nullable=False),
)

#: See `content/small_files.py`. Such a file counts as `in_vault`.
small_files = Table(
    "small_files",
    metadata,
    Column("sha256", ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True),
    Column("content", sa.LargeBinary, nullable=False),
)

#: True for the rows of `files` that the vault should have a file for.
HAS_A_FILE = files.c.in_vault & ~sa.exists().where(small_files.c.sha256 == files.c.sha256)

#: One row for each file that a user's analyser has handled, even if it had no result or met a `problem`.
analyses = Table(
    "analyses",
    metadata,
    Column("sha256", ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True),
    Column("analyser", TEXT, primary_key=True),
    Column("version", TEXT, nullable=False),
    Column("text", TEXT, nullable=False),
    Column("score", sa.Float),
    Column("problem", TEXT),
    Column("made_at", DateTime, nullable=False),
)

#: One response of a URL: a file, a redirect to `location`, or neither if the URL was only listed. A file that was
#: deleted from its repository has neither, and no `type`.
captures = Table(
    "captures",
    metadata,
    Column("id", WHOLE, primary_key=True),
    Column("url", TEXT, nullable=False, index=True),
    Column("type", TEXT),
    Column("status", WHOLE),
    Column("headers", JSON, nullable=False),
    Column("sha256", ForeignKey("files.sha256"), index=True),
    Column("location", TEXT, index=True),
    # The page as a browser rendered it, which its text and sightings are from.
    Column("rendered", ForeignKey("files.sha256"), index=True),
    # For a repository's file: a `Source`, and the `stamp` by which its tool tells versions apart.
    Column("source", JSON(none_as_null=True)),
    # It has only ever been seen with the user's cookies or password.
    Column("signed_in", Boolean, nullable=False),
    # The job (never a part) that saw it first. That job's record may since have been deleted.
    Column("made_by", WHOLE, nullable=False, index=True),
    Column("first_seen", DateTime, nullable=False),
    Column("last_seen", DateTime, nullable=False),
    # For a page: its `PageRole`, and the URL that it is a duplicate of. Both are as the last job that kept it found.
    Column("role", TEXT),
    Column("duplicate_of", TEXT),
    # The first of the URL's captures from which it differs only in markup and decoration. That may have been deleted.
    Column("same_as", WHOLE),
    # For the response to a POST of a page's script: a `PostedRequest`.
    Column("request", JSON(none_as_null=True)),
    # For a page that has changed: the lines of its text that asking twice has shown to be decoration.
    Column("decoration", JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

texts = Table(
    "texts",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("title", TEXT),
    Column("description", TEXT),
    Column("language", TEXT),
    Column("text", _LONG_TEXT),
    Column("main_text", _LONG_TEXT),
    Column("markdown", _LONG_TEXT),
    Column("author", TEXT),
    # For a document, a `TextProblem`.
    Column("text_problem", TEXT),
    # For a page, the `Outline` of its `text`.
    Column("outline", JSON(none_as_null=True)),
)

#: The capture of a page shows the file at `url`, with `context` around it.
sightings = Table(
    "sightings",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("position", WHOLE, primary_key=True),
    Column("url", TEXT, nullable=False, index=True),
    Column("context", PackedContext().with_variant(JSON(), "postgresql"), nullable=False),
)

#: A screenshot is pending ("owed") until it has a file, or a `problem`.
screenshots = Table(
    "screenshots",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("viewport", TEXT, primary_key=True),
    Column("sha256", ForeignKey("files.sha256"), index=True),
    Column("problem", TEXT),
)

#: The last audit of a job's page: see `reports/audits.py`.
audits = Table(
    "audits",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("capture_id", ForeignKey("captures.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("missing", JSON, nullable=False),
    Column("text_match", sa.Float),
    Column("screenshot_match", sa.Float),
    Column("problem", TEXT),
    # The replay's, as WebP, if it differs from the crawl's. It can be made again, so it is not in the vault.
    Column("screenshot", sa.LargeBinary),
)

#: A site's feeds and sitemaps, with the last job that asked for each.
feeds = Table(
    "feeds",
    metadata,
    Column("site", TEXT, primary_key=True),
    Column("url", TEXT, primary_key=True),
    Column("kind", TEXT, nullable=False),
    Column("problem", TEXT),
    Column("job_id", WHOLE, nullable=False),
)

#: What a job needed of the stylesheets and scripts that it did not keep: see `crawl/responses/linked.py`.
linked_texts = Table(
    "linked_texts",
    metadata,
    # The SHA-256 of the file's URL.
    Column("key", TEXT, primary_key=True),
    Column("made_by", WHOLE, primary_key=True),
    Column("text", _LONG_TEXT, nullable=False),
)

#: A feed announced `url`, and that led to the capture. It `is_whole` if its media was fetched too.
entries = Table(
    "entries",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("url", TEXT, primary_key=True, index=True),
    Column("feed", TEXT, primary_key=True),
    Column("version", TEXT, primary_key=True),
    Column("title", TEXT, nullable=False),
    Column("author", TEXT, nullable=False),
    Column("published", TEXT, nullable=False),
    Column("updated", TEXT, nullable=False),
    Column("is_whole", Boolean, nullable=False),
)

#: Every URL that a job has met: its frontier while it runs, and its report after.
addresses = Table(
    "addresses",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", WHOLE, primary_key=True),
    Column("url", TEXT, nullable=False),
    Column("roles", WHOLE, nullable=False),
    Column("seed", WHOLE, nullable=False),
    Column("depth", WHOLE, nullable=False),
    Column("hops", WHOLE, nullable=False),
    Column("nesting", WHOLE, nullable=False),
    Column("referrer", TEXT),
    Column("context", JSON(none_as_null=True)),
    Column("outcome", TEXT, nullable=False),
    Column("reason", TEXT),
    Column("status", WHOLE),
    Column("type", TEXT),
    Column("sha256", _digest(64)),
    Column("location", TEXT),
    Column("marks", WHOLE, nullable=False),
    Column("trap", TEXT),
    Column("facts", JSON(none_as_null=True)),
    Column("priority", sa.Float, nullable=False, server_default="0"),
    Column("patience", WHOLE, nullable=False, server_default="0"),
    Column("settled_at", sa.BigInteger),
    Column("capture_id", ForeignKey("captures.id"), index=True),
    # Most rows are of skipped links. Those name their referrer by its `number`, and have no `referrer`.
    Column("referrer_number", WHOLE),
)

_REFERRING = addresses.alias()
_IS_REFERRER = (_REFERRING.c.job_id == addresses.c.job_id) & (_REFERRING.c.number == addresses.c.referrer_number)
#: The URL of any row's referrer.
REFERRER = sa.func.coalesce(
    addresses.c.referrer, sa.select(_REFERRING.c.url).where(_IS_REFERRER).correlate(addresses).scalar_subquery()
).label("referrer")

#: The values are literals, because with parameters a database could not use the partial index.
SAYS_GONE = addresses.c.reason.in_([sa.literal_column(f"'{reason}'") for reason in GONE])
sa.Index("ix_addresses_gone", addresses.c.url, sqlite_where=SAYS_GONE, postgresql_where=SAYS_GONE)

#: The figures of a large job's summary: see `reports/tallies.py`.
tallies = Table(
    "tallies",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("stamp", TEXT, nullable=False),
    Column("figures", JSON, nullable=False),
)

#: The fields that a spider has read from a page for this job: what matched, a product, or a sweep's record.
findings = Table(
    "findings",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", WHOLE, primary_key=True),
    Column("found", JSON, nullable=False),
    # Also in `found`, but PostgreSQL cannot look inside JSON that has a NUL anywhere.
    Column("page_type", TEXT),
)

#: What a job has learnt about each of its larger URL patterns: see `crawl/frontier/records.py`.
patterns = Table(
    "patterns",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", WHOLE, primary_key=True),
    Column("record", JSON, nullable=False),
)

#: The bits that each batch has set in a job's filter of what it has seen, packed as `links` are. They are deleted when
#: the job has no page left to fetch.
novelty = Table(
    "novelty",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", WHOLE, primary_key=True),
    Column("bits", sa.LargeBinary, nullable=False),
)

#: Every row of a sweep's seed list: see `lists.ListRow`.
list_rows = Table(
    "list_rows",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("position", WHOLE, primary_key=True),
    Column("line", WHOLE),
    Column("written", TEXT, nullable=False),
    Column("identifier", TEXT),
    Column("url", TEXT),
    Column("cells", JSON(none_as_null=True)),
)

#: The numbers of the URLs that one URL links to, packed as four bytes each, little-endian. A row for each link would
#: outweigh the rest of the catalog.
links = Table(
    "links",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", WHOLE, primary_key=True),
    Column("targets", sa.LargeBinary, nullable=False),
)

#: Something about `url` was added or deleted, if only that a job kept it again. The search index follows this log.
changes = Table(
    "changes",
    metadata,
    Column("id", WHOLE, primary_key=True),
    Column("url", TEXT, nullable=False),
    sqlite_autoincrement=True,
)

#: A saved crawl: see `projects.Project`.
projects = Table(
    "projects",
    metadata,
    Column("name", TEXT, primary_key=True),
    Column("owner", TEXT, nullable=False),
    Column("mode", TEXT, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("addon", sa.LargeBinary),
    Column("repeat", TEXT),
    Column("standing", JSON, nullable=False),
    Column("held_job", WHOLE),
    Column("created_at", DateTime, nullable=False),
)

project_seeds = Table(
    "project_seeds",
    metadata,
    Column("id", WHOLE, primary_key=True),
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("written", TEXT, nullable=False),
    Column("identifier", TEXT),
    Column("origin", TEXT, nullable=False),
    # The file or the search that gave it.
    Column("source", TEXT),
    Column("line", WHOLE),
    # A removed seed keeps its row, so that neither a file nor a search brings it back.
    Column("is_removed", Boolean, nullable=False),
    Column("added_at", DateTime, nullable=False),
    Column("cells", JSON(none_as_null=True)),
)

project_jobs = Table(
    "project_jobs",
    metadata,
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
)
