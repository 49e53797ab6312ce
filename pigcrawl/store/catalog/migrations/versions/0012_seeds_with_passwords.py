"""Which of a job's seeds had a password."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("password_seeds", sa.JSON(), nullable=False, server_default="[]"))
