"""Lists of domains, what spiders find on pages, and saved projects."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("found_seeds", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("addresses", sa.Column("promise", sa.Float(), nullable=False, server_default="0"))
    op.add_column("addresses", sa.Column("leeway", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("addresses", sa.Column("settled_at", sa.BigInteger()))
    op.create_table(
        "findings",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_findings_job_id"),
        sa.PrimaryKeyConstraint("job_id", "number", name="pk_findings"),
    )
    op.create_table(
        "list_rows",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer()),
        sa.Column("written", sa.Text(), nullable=False),
        sa.Column("identifier", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_list_rows_job_id"),
        sa.PrimaryKeyConstraint("job_id", "position", name="pk_list_rows"),
    )
    op.create_table(
        "projects",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("addon", sa.LargeBinary()),
        sa.Column("repeat", sa.Text()),
        sa.Column("standing", sa.JSON(), nullable=False),
        sa.Column("held_job", sa.Integer()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_projects"),
    )
    op.create_table(
        "project_seeds",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("written", sa.Text(), nullable=False),
        sa.Column("identifier", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("line", sa.Integer()),
        sa.Column("is_removed", sa.Boolean(), nullable=False),
        sa.Column("added_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name="fk_project_seeds_project", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_project_seeds"),
    )
    op.create_index("ix_project_seeds_project", "project_seeds", ["project"])
    op.create_table(
        "project_jobs",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name="fk_project_jobs_project", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_project_jobs_job_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("project", "job_id", name="pk_project_jobs"),
    )
