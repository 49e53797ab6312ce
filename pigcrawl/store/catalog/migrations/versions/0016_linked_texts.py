"""What a job has read in the stylesheets and scripts that it does not keep."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "linked_texts",
        sa.Column("key", text, primary_key=True),
        sa.Column("made_by", sa.Integer().with_variant(sa.BigInteger(), "postgresql"), primary_key=True),
        sa.Column("text", text, nullable=False),
    )
