"""Format 10: the times in which a class was missing, who holds an item, and the answers that can be undone."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"


def upgrade() -> None:
    op.create_table(
        "class_gaps",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("question", sa.Integer, nullable=False),
        sa.Column("label", sa.Integer, nullable=False),
        sa.Column("instead", sa.Integer),
        sa.Column("began_at", sa.Double, nullable=False),
        sa.Column("ended_at", sa.Double),
        sa.ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
    )
    op.create_table(
        "held_items",
        sa.Column("item", sa.Integer, sa.ForeignKey("items.id"), primary_key=True, autoincrement=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("held_until", sa.Double, nullable=False),
    )
    op.create_table(
        "queue_answers",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("item", sa.Integer, sa.ForeignKey("items.id"), nullable=False, index=True),
        sa.Column("answered_at", sa.Double, nullable=False),
        sa.Column("changes", sa.JSON, nullable=False),
    )
    # The newest snapshot may take outdated answers for the truth, so it must not count as up to date.
    op.execute("UPDATE project SET revision = revision + 1")
