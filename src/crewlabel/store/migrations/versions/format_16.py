"""Format 16: additions, published models, webhooks, changed labels, and indexes by which items are looked up."""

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
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "events",
        sa.Column("id", serial, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("happened_at", sa.Double, nullable=False),
    )
    op.create_table(
        "known_states",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "webhooks",
        sa.Column("receiver", sa.Text, primary_key=True),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("types", sa.JSON),
        sa.Column("delivered_at", sa.Double),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("given_up", sa.Integer, nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("event", serial, sa.ForeignKey("events.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("receiver", sa.Text, sa.ForeignKey("webhooks.receiver", ondelete="CASCADE"), nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("held_until", sa.Double, nullable=False),
    )
    op.create_table(
        "label_versions",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("digests", sa.LargeBinary, nullable=False),
    )
    op.create_index("items_by_digest", "items", ["digest"])
    is_file = sa.text("kind = 'photo' OR kind = 'sound' OR kind = 'video'")
    op.create_index(
        "items_by_file", "items", ["content"], sqlite_where=is_file, postgresql_where=is_file, postgresql_using="hash"
    )
