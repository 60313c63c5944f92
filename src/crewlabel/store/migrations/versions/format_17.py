"""Format 17: published models."""

import sqlalchemy as sa
from alembic import op

revision = "17"
down_revision = "16"


def upgrade() -> None:
    op.create_table(
        "model_versions",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("published_at", sa.Double, nullable=False),
        sa.Column("accuracy", sa.Double),
        sa.Column("live", sa.Boolean, nullable=False),
    )
    op.create_table(
        "model_files",
        sa.Column("number", sa.Integer, sa.ForeignKey("model_versions.number"), primary_key=True, autoincrement=False),
        sa.Column("labels", sa.LargeBinary, nullable=False),
        sa.Column("model", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "predict_tokens",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("collects", sa.Boolean, nullable=False),
        sa.Column("maker", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
    )
