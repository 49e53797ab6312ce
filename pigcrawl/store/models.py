"""The catalog's tables. A change here needs a migration, and a test compares the two."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

T = TypeVar("T")


def chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """As many values as one `IN` may have: far below any database's limit on a statement's parameters."""
    return (values[start : start + 500] for start in range(0, len(values), 500))


def storable(id: int) -> int:
    """An id that a user gave, within what a database can compare."""
    return max(0, min(id, 2**62))


# Times are UTC.

#: One row, which tells a search index whether it was built from this catalog.
identity = Table("identity", metadata, Column("token", String(32), primary_key=True))

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    # Equal for runs of the same command.
    Column("key", String(64), nullable=False, index=True),
    Column("mode", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("seeds", JSON, nullable=False),
    Column("arguments", JSON, nullable=False),
    # The other arguments of the last run, for `retry`. They can name a local file, so no export may have them.
    Column("options", JSON, nullable=False),
    # The seeds after this many came from a file.
    Column("typed_seeds", Integer, nullable=False),
    # So many seeds, the last ones, came from a search engine.
    Column("found_seeds", Integer, nullable=False, server_default="0"),
    Column("keywords", JSON, nullable=False),
    # The folders that the seeds' pages and redirects added to the scope.
    Column("prefixes", JSON, nullable=False),
    # Addresses by outcome, and those that were kept by type.
    Column("counts", JSON, nullable=False),
    Column("notes", JSON, nullable=False),
    # What kept the last run from finishing.
    Column("obstacles", JSON, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("finished_at", DateTime),
    sqlite_autoincrement=True,
)

files = Table(
    "files",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("md5", String(32), nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("mime", Text, nullable=False),
    Column("width", Integer),
    Column("height", Integer),
    Column("in_vault", Boolean, nullable=False),
    Column("first_seen", DateTime, nullable=False),
    Column("last_seen", DateTime, nullable=False),
)

#: As `extract/fingerprints.py` packs it; empty for a picture that cannot have one.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("sha256", ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True),
    Column("fingerprint", LargeBinary, nullable=False),
)

#: A user's analyser has handled the file, even if it had nothing to say or met a `problem`.
analyses = Table(
    "analyses",
    metadata,
    Column("sha256", ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True),
    Column("analyser", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("score", Float),
    Column("problem", Text),
    Column("made_at", DateTime, nullable=False),
)

#: What an address answered: a file, a redirect to `location`, or neither if it was only listed. A file that has left
#: its repository has neither, and no `type`.
captures = Table(
    "captures",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False, index=True),
    Column("type", Text),
    Column("status", Integer),
    Column("headers", JSON, nullable=False),
    Column("sha256", ForeignKey("files.sha256"), index=True),
    Column("location", Text, index=True),
    # The page as a browser rendered it, which its text and sightings are from.
    Column("rendered", ForeignKey("files.sha256"), index=True),
    # For a repository's file: a `Source`, and the `stamp` by which its tool tells versions apart.
    Column("source", JSON(none_as_null=True)),
    # It has only ever been seen with the user's cookies or password.
    Column("signed_in", Boolean, nullable=False),
    # The job that saw it first, whose record may since have been dropped.
    Column("made_by", Integer, nullable=False, index=True),
    Column("first_seen", DateTime, nullable=False),
    Column("last_seen", DateTime, nullable=False),
    sqlite_autoincrement=True,
)

texts = Table(
    "texts",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("title", Text),
    Column("description", Text),
    Column("language", Text),
    Column("text", Text),
    Column("main_text", Text),
    Column("markdown", Text),
)

#: The capture of a page shows the file at `url`, with `context` around it.
sightings = Table(
    "sightings",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("url", Text, nullable=False, index=True),
    Column("context", JSON, nullable=False),
)

#: A screenshot is owed until it has a file, or a `problem`.
screenshots = Table(
    "screenshots",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("viewport", Text, primary_key=True),
    Column("sha256", ForeignKey("files.sha256"), index=True),
    Column("problem", Text),
)

#: A site's feeds and sitemaps, with the last job that asked for each.
feeds = Table(
    "feeds",
    metadata,
    Column("site", Text, primary_key=True),
    Column("url", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("problem", Text),
    Column("job_id", Integer, nullable=False),
)

#: A feed announced `url`, and that led to the capture. It `is_whole` if its media was fetched too.
entries = Table(
    "entries",
    metadata,
    Column("capture_id", ForeignKey("captures.id"), primary_key=True),
    Column("url", Text, primary_key=True, index=True),
    Column("feed", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("published", Text, nullable=False),
    Column("updated", Text, nullable=False),
    Column("is_whole", Boolean, nullable=False),
)

#: Every address that a job has met: its frontier while it runs, and its report after.
addresses = Table(
    "addresses",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("url", Text, nullable=False),
    Column("roles", Integer, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("hops", Integer, nullable=False),
    Column("nesting", Integer, nullable=False),
    Column("referrer", Text),
    Column("context", JSON(none_as_null=True)),
    Column("outcome", Text, nullable=False),
    Column("reason", Text),
    Column("status", Integer),
    Column("type", Text),
    Column("sha256", String(64)),
    Column("location", Text),
    Column("marks", Integer, nullable=False),
    Column("trap", Text),
    Column("facts", JSON(none_as_null=True)),
    Column("promise", Float, nullable=False, server_default="0"),
    Column("leeway", Integer, nullable=False, server_default="0"),
    Column("settled_at", BigInteger),
    Column("capture_id", ForeignKey("captures.id"), index=True),
)

#: The fields that a spider has read from a page for this job: what matched, a product, or a sweep's record.
findings = Table(
    "findings",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("found", JSON, nullable=False),
)

#: Every row of a sweep's list: see `lists.ListRow`.
list_rows = Table(
    "list_rows",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("line", Integer),
    Column("written", Text, nullable=False),
    Column("identifier", Text),
    Column("url", Text),
)

#: The numbers of the addresses that one address points to, four bytes each, little-endian. A row for each link would
#: outweigh the rest of the catalog.
links = Table(
    "links",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("targets", LargeBinary, nullable=False),
)

#: Something about `url` was added or deleted, if only that a job kept it again. The search index follows this log.
changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False),
    sqlite_autoincrement=True,
)

#: A saved crawl: see `projects.Project`.
projects = Table(
    "projects",
    metadata,
    Column("name", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("addon", LargeBinary),
    Column("repeat", Text),
    Column("standing", JSON, nullable=False),
    Column("held_job", Integer),
    Column("created_at", DateTime, nullable=False),
)

project_seeds = Table(
    "project_seeds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("written", Text, nullable=False),
    Column("identifier", Text),
    Column("origin", Text, nullable=False),
    # The file or the search that gave it.
    Column("source", Text),
    Column("line", Integer),
    # It stays, so that neither a file nor a search brings it back.
    Column("is_removed", Boolean, nullable=False),
    Column("added_at", DateTime, nullable=False),
)

project_jobs = Table(
    "project_jobs",
    metadata,
    Column("project", ForeignKey("projects.name", ondelete="CASCADE"), primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
)
