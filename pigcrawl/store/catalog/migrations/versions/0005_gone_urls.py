"""An index of the URLs that jobs have found gone."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    is_gone = sa.text("reason IN ('http_404', 'http_410', 'soft_404', 'deleted')")
    op.create_index(
        "ix_addresses_gone",
        "addresses",
        ["url"],
        sqlite_where=is_gone,
        postgresql_where=is_gone,
        postgresql_using="spgist",
    )
