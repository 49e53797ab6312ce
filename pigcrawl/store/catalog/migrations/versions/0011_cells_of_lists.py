"""The other columns of a seed list."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("list_rows", sa.Column("cells", sa.JSON()))
    op.add_column("project_seeds", sa.Column("cells", sa.JSON()))
