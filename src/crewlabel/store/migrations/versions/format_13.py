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
