"""A page's role, the captures that differ only in decoration, a job's final scope, and what it has learnt."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_WHOLE = sa.Integer().with_variant(sa.BigInteger(), "postgresql")


def upgrade() -> None:
    op.add_column("captures", sa.Column("role", _TEXT))
    op.add_column("captures", sa.Column("duplicate_of", _TEXT))
    op.add_column("captures", sa.Column("same_as", _WHOLE))
    op.add_column("jobs", sa.Column("scope", _TEXT))
    for table, name, type in (("patterns", "record", sa.JSON()), ("novelty", "bits", sa.LargeBinary())):
        op.create_table(
            table,
            sa.Column("job_id", _WHOLE, nullable=False),
            sa.Column("number", _WHOLE, nullable=False),
            sa.Column(name, type, nullable=False),
            sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=f"fk_{table}_job_id"),
            sa.PrimaryKeyConstraint("job_id", "number", name=f"pk_{table}"),
        )
