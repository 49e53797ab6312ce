"""Jobs on scrapyd, in parts and from other projects' spiders. A PostgreSQL catalog begins at this revision."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("identity", sa.Column("is_paired", sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("spider", "scrapyd_id", "scrapyd"):
        op.add_column("jobs", sa.Column(name, sa.Text()))
    op.add_column("jobs", sa.Column("addon", sa.LargeBinary()))
    op.add_column("jobs", sa.Column("part_of", sa.Integer()))
    op.create_index("ix_jobs_part_of", "jobs", ["part_of"])
    op.add_column("findings", sa.Column("page_type", sa.Text()))
    findings = sa.table("findings", sa.column("found", sa.JSON()), sa.column("page_type"))
    op.execute(findings.update().values(page_type=findings.c.found["page_type"].as_string()))
