"""Plain names for the two columns by which a URL is ranked."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.alter_column("addresses", "promise", new_column_name="priority")
    op.alter_column("addresses", "leeway", new_column_name="patience")
