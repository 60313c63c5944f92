"""Format 6: the owner's queue and certificates, and the settings `targets`, `confidence` and `owner_price`."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "rounds",
        sa.Column("id", serial, primary_key=True),
        sa.Column("classes", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("plan", sa.JSON, nullable=False),
        sa.UniqueConstraint("classes", "number"),
    )
    op.create_table(
        "batches",
        sa.Column("id", serial, primary_key=True),
        sa.Column("classes", sa.Text, nullable=False),
        sa.Column("frozen", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "queued_items",
        sa.Column("item", sa.Integer, sa.ForeignKey("items.id"), primary_key=True, autoincrement=False),
        sa.Column("unclear", sa.Boolean, nullable=False),
        sa.Column("held_until", sa.Double, nullable=False),
    )
    op.create_table(
        "certificates",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("content", sa.JSON, nullable=False),
    )
