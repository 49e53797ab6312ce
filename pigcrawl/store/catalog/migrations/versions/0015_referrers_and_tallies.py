"""A skipped link's referrer as a number, and the figures of a large job's summary."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    whole = sa.Integer().with_variant(sa.BigInteger(), "postgresql")
    op.add_column("addresses", sa.Column("referrer_number", whole))
    op.create_table(
        "tallies",
        sa.Column("job_id", whole, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("stamp", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("figures", sa.JSON(), nullable=False),
    )
