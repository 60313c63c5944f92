"""Format 13: conversations, pairs and written answers."""

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"


def upgrade() -> None:
    op.add_column("questions", sa.Column("compares", sa.Boolean))
    op.add_column("history", sa.Column("written", sa.JSON(none_as_null=True)))
    op.create_table(
        "written_questions",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("required", sa.Boolean, nullable=False),
        sa.Column("only_if", sa.JSON(none_as_null=True)),
        sa.Column("added_at", sa.Double, nullable=False),
    )
    op.create_table(
        "written_answers",
        sa.Column("item", sa.Integer, sa.ForeignKey("items.id"), primary_key=True),
        sa.Column("labeler", sa.Integer, primary_key=True),
        sa.Column("question", sa.Integer, sa.ForeignKey("written_questions.id"), primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("swapped", sa.Boolean, nullable=False),
        sa.Column("written_at", sa.Double, nullable=False),
    )
    _add_askings()


def _add_askings() -> None:
    op.add_column("machines", sa.Column("started_calls", sa.BigInteger, nullable=False, server_default="0"))
    op.execute("UPDATE machines SET started_calls = calls")
    op.create_table(
        "draft_predictions",
        sa.Column("machine", sa.Integer, sa.ForeignKey("machines.id"), primary_key=True),
        sa.Column("question", sa.Integer, sa.ForeignKey("questions.id"), primary_key=True),
        sa.Column("item", sa.Integer, sa.ForeignKey("items.id"), primary_key=True),
        sa.Column("scores", sa.LargeBinary, nullable=False),
    )
    op.create_index("draft_predictions_by_item", "draft_predictions", ["item"])
    op.create_table(
        "askings",
        sa.Column("machine", sa.Integer, sa.ForeignKey("machines.id"), primary_key=True),
        sa.Column("draft", sa.Boolean, primary_key=True),
        sa.Column("item", sa.Integer, sa.ForeignKey("items.id"), primary_key=True),
        sa.Column("due", sa.Boolean, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("waits_for", sa.Text),
        sa.Column("version", sa.Text),
        sa.Column("failure", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("positions", sa.JSON(none_as_null=True)),
        sa.Column("own_order", sa.JSON(none_as_null=True)),
        sa.Column("was_example", sa.Boolean, nullable=False),
    )
    op.create_index("askings_by_item", "askings", ["item"])
    op.execute(
        """
        INSERT INTO askings (machine, draft, item, due, version, failure, was_example)
        SELECT machine, false, item, false, '',
            CASE WHEN max(length(scores)) = 0 THEN 'the cause was not recorded' END, false
        FROM predictions JOIN machines ON machines.id = predictions.machine
        WHERE machines.kind = 'llm'
        GROUP BY machine, item
        """
    )
