"""The request of a capture that a page's script asked for by POST."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("captures", sa.Column("request", sa.JSON()))
