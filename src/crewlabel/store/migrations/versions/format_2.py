"""Format 2: imports that can be undone, and an index of late votes.

From this format on, an audit's frozen labels may have NaN as a confidence, which stands for no label.
"""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "imports",
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("changes", sa.BigInteger(), nullable=False),
        sa.Column("imported_at", sa.Double(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "import_changes",
        sa.Column("number", sa.Integer(), sa.ForeignKey("imports.number"), primary_key=True),
        sa.Column("labeler", sa.Integer(), primary_key=True),
        sa.Column("item", sa.Integer(), primary_key=True),
        sa.Column("question", sa.Integer(), primary_key=True),
        sa.Column("before", sa.JSON(none_as_null=True)),
        sa.Column("after", sa.JSON(), nullable=False),
    )
    late = sa.text("state = 'voted' AND NOT holds AND NOT imported")
    op.create_index("leases_late", "leases", ["labeler"], sqlite_where=late, postgresql_where=late)
