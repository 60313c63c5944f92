"""Format 16: additions."""

import sqlalchemy as sa
from alembic import op

revision = "16"
down_revision = "15"


def upgrade() -> None:
    op.create_table(
        "additions",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("first", sa.Integer, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("added_at", sa.Double, nullable=False),
        sa.Column("abstained", sa.Boolean, nullable=False),
        sa.Column("sample", sa.JSON, nullable=False),
        sa.Column("dismissed", sa.Boolean, nullable=False),
        sa.Column("compared", sa.JSON(none_as_null=True)),
        sa.Column("share", sa.Double),
        sa.Column("drifted", sa.Boolean, nullable=False),
        sa.Column("unlike", sa.LargeBinary, nullable=False),
    )
