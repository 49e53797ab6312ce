"""The lines of a page that asking twice has shown to be decoration."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("captures", sa.Column("decoration", sa.JSON(none_as_null=True)))
