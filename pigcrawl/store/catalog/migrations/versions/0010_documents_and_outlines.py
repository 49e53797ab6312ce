"""A document's author and why it has no text, and a page's outline."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("texts", sa.Column("author", _TEXT))
    op.add_column("texts", sa.Column("text_problem", _TEXT))
    op.add_column("texts", sa.Column("outline", sa.JSON()))
