"""Image fingerprints, and the results of analysers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "fingerprints",
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name="fk_fingerprints_sha256", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sha256", name="pk_fingerprints"),
    )
    op.create_table(
        "analyses",
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("analyser", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("score", sa.Float()),
        sa.Column("problem", sa.Text()),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name="fk_analyses_sha256", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sha256", "analyser", name="pk_analyses"),
    )
