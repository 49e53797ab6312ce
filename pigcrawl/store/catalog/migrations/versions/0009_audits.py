"""What an audit found for each page."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_WHOLE = sa.Integer().with_variant(sa.BigInteger(), "postgresql")


def upgrade() -> None:
    op.create_table(
        "audits",
        sa.Column("job_id", _WHOLE, nullable=False),
        sa.Column("capture_id", _WHOLE, nullable=False),
        sa.Column("missing", sa.JSON(), nullable=False),
        sa.Column("text_match", sa.Float()),
        sa.Column("screenshot_match", sa.Float()),
        sa.Column("problem", _TEXT),
        sa.Column("screenshot", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_audits_job_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_audits_capture_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "capture_id", name="pk_audits"),
    )
    op.create_index("ix_audits_capture_id", "audits", ["capture_id"])
