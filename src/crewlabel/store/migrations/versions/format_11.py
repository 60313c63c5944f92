"""Format 11: one queue for the owner, with one table of holds, and one risk budget for audits and the proof."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"


def upgrade() -> None:
    # Earlier audits had a budget of their own, so with no rounds before them they keep their bounds.
    op.add_column("audits", sa.Column("rounds_before", sa.Integer, nullable=False, server_default="0"))
    op.add_column("samples", sa.Column("answered_by", sa.Text))
    op.execute(
        "UPDATE samples SET answered_by = (SELECT holder FROM held_items WHERE held_items.item = samples.item) "
        "WHERE answers IS NOT NULL"
    )
    op.execute("DELETE FROM held_items")
    op.add_column("queue_answers", sa.Column("unsure_in", sa.Text))
    with op.batch_alter_table("queued_items") as queued_items:
        queued_items.drop_column("held_until")
