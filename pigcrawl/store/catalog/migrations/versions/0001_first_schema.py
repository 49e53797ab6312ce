"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_changes"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "files",
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("md5", sa.String(length=32), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("mime", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer()),
        sa.Column("height", sa.Integer()),
        sa.Column("in_vault", sa.Boolean(), nullable=False),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_files"),
    )
    op.create_index("ix_files_md5", "files", ["md5"])
    identity = op.create_table(
        "identity",
        sa.Column("token", sa.String(length=32), nullable=False),
        sa.PrimaryKeyConstraint("token", name="pk_identity"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("seeds", sa.JSON(), nullable=False),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("typed_seeds", sa.Integer(), nullable=False),
        sa.Column("keywords", sa.JSON(), nullable=False),
        sa.Column("prefixes", sa.JSON(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("obstacles", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_key", "jobs", ["key"])
    op.create_table(
        "captures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("type", sa.Text()),
        sa.Column("status", sa.Integer()),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("sha256", sa.String(length=64)),
        sa.Column("location", sa.Text()),
        sa.Column("rendered", sa.String(length=64)),
        sa.Column("source", sa.JSON(none_as_null=True)),
        sa.Column("signed_in", sa.Boolean(), nullable=False),
        sa.Column("made_by", sa.Integer(), nullable=False),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name="fk_captures_sha256"),
        sa.ForeignKeyConstraint(["rendered"], ["files.sha256"], name="fk_captures_rendered"),
        sa.PrimaryKeyConstraint("id", name="pk_captures"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_captures_location", "captures", ["location"])
    op.create_index("ix_captures_made_by", "captures", ["made_by"])
    op.create_index("ix_captures_rendered", "captures", ["rendered"])
    op.create_index("ix_captures_sha256", "captures", ["sha256"])
    op.create_index("ix_captures_url", "captures", ["url"])
    op.create_table(
        "addresses",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("roles", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("hops", sa.Integer(), nullable=False),
        sa.Column("nesting", sa.Integer(), nullable=False),
        sa.Column("referrer", sa.Text()),
        sa.Column("context", sa.JSON(none_as_null=True)),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("status", sa.Integer()),
        sa.Column("type", sa.Text()),
        sa.Column("sha256", sa.String(length=64)),
        sa.Column("location", sa.Text()),
        sa.Column("marks", sa.Integer(), nullable=False),
        sa.Column("trap", sa.Text()),
        sa.Column("facts", sa.JSON(none_as_null=True)),
        sa.Column("capture_id", sa.Integer()),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_addresses_capture_id"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_addresses_job_id"),
        sa.PrimaryKeyConstraint("job_id", "number", name="pk_addresses"),
    )
    op.create_index("ix_addresses_capture_id", "addresses", ["capture_id"])
    op.create_table(
        "links",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("targets", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_links_job_id"),
        sa.PrimaryKeyConstraint("job_id", "number", name="pk_links"),
    )
    op.create_table(
        "sightings",
        sa.Column("capture_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("context", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_sightings_capture_id"),
        sa.PrimaryKeyConstraint("capture_id", "position", name="pk_sightings"),
    )
    op.create_index("ix_sightings_url", "sightings", ["url"])
    op.create_table(
        "texts",
        sa.Column("capture_id", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text()),
        sa.Column("description", sa.Text()),
        sa.Column("language", sa.Text()),
        sa.Column("text", sa.Text()),
        sa.Column("main_text", sa.Text()),
        sa.Column("markdown", sa.Text()),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_texts_capture_id"),
        sa.PrimaryKeyConstraint("capture_id", name="pk_texts"),
    )
    op.create_table(
        "screenshots",
        sa.Column("capture_id", sa.Integer(), nullable=False),
        sa.Column("viewport", sa.Text(), nullable=False),
        sa.Column("sha256", sa.String(length=64)),
        sa.Column("problem", sa.Text()),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_screenshots_capture_id"),
        sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name="fk_screenshots_sha256"),
        sa.PrimaryKeyConstraint("capture_id", "viewport", name="pk_screenshots"),
    )
    op.create_index("ix_screenshots_sha256", "screenshots", ["sha256"])
    op.create_table(
        "feeds",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("site", "url", "kind")),
        sa.Column("problem", sa.Text()),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("site", "url", name="pk_feeds"),
    )
    op.create_table(
        "entries",
        sa.Column("capture_id", sa.Integer(), nullable=False),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("url", "feed", "version", "title", "author", "published", "updated")
        ),
        sa.Column("is_whole", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_entries_capture_id"),
        sa.PrimaryKeyConstraint("capture_id", "url", "feed", "version", name="pk_entries"),
    )
    op.create_index("ix_entries_url", "entries", ["url"])
    op.bulk_insert(identity, [{"token": secrets.token_hex(16)}])
