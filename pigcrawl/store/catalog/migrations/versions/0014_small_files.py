"""The bytes of tiny inline images. From this revision on, files, texts and the sightings' words may be packed."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    digest = sa.String(64).with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "small_files",
        sa.Column("sha256", digest, sa.ForeignKey("files.sha256", ondelete="CASCADE"), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
