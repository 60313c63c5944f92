"""The tables as they stand after the last migration. A test holds the two to each other."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData()

# SQLite numbers rows by itself only in a column declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

project = Table(
    "project",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("uid", Text, nullable=False),
    Column("setup", JSON, nullable=False),  # what was chosen at the start, and never changes
    Column("local_url", Text),
    Column("public_url", Text),
    Column("cap", Integer, nullable=False),
    Column("budget", BigInteger),
    Column("settings", JSON, nullable=False),  # the settings that can change; the cap and budget follow from them
    Column("stopped", Text),  # why
    Column("phase", Integer, nullable=False),  # rises when the work is reopened, or its scope rises
    Column("scope", Integer, nullable=False),  # rises with new items or classes
    Column("taken", BigInteger, nullable=False),  # leases that hold a place, less the imported
    Column("revision", BigInteger, nullable=False),
    Column("published", BigInteger, nullable=False),  # the newest snapshot's number
    CheckConstraint("id = 1", name="project_is_single"),
    CheckConstraint("cap >= 1", name="project_cap_positive"),
    CheckConstraint("taken >= 0 AND (budget IS NULL OR taken <= budget)", name="project_within_budget"),
)

questions = Table(
    "questions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
)

classes = Table(
    "classes",
    metadata,
    Column("question", ForeignKey("questions.id"), primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("former_names", JSON, nullable=False),
    Column("merged_into", Integer),  # votes keep the class that they were cast for
    Column("added_at", Double, nullable=False),
    UniqueConstraint("question", "name"),
)

items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # the row in the features
    Column("name", Text, nullable=False, unique=True),  # the user's own id
    Column("key", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("content", Text, nullable=False),  # a photo's path, or the text
    Column("digest", Text, nullable=False),
    Column("taken", Integer, nullable=False),  # leases that fill a place under the cap
    Column("removed", Boolean, nullable=False),
    CheckConstraint("taken >= 0", name="items_taken"),
    Index("items_by_taken", "taken", "key"),
    Index("items_removed", "id", sqlite_where=text("removed = 1"), postgresql_where=text("removed")),
)

labelers = Table(
    "labelers",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, unique=True),
    Column("standing", Text, nullable=False),
    Column("revoked", Boolean, nullable=False),  # apart from the standing, so that a new link ends no pause
    Column("crowd", Boolean, nullable=False),  # came by the open link
    Column("resumed", Integer, nullable=False),  # how often
    Column("turns", BigInteger, nullable=False),  # leases that they were given
    Column("votes", BigInteger, nullable=False),  # that came in time
    Column("spent", BigInteger, nullable=False),  # those of them that were not imported
    Column("revision", BigInteger, nullable=False),
    CheckConstraint("standing IN ('active', 'flagged', 'paused')", name="labelers_standing"),
)

status_changes = Table(
    "status_changes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("labeler", ForeignKey("labelers.id"), nullable=False, index=True),
    Column("standing", Text, nullable=False),
    Column("by_owner", Boolean, nullable=False),  # or else by the test
    Column("made_at", Double, nullable=False),
    Column("evidence", JSON),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("labeler", ForeignKey("labelers.id"), unique=True),
    CheckConstraint(
        "(role IN ('owner', 'crowd') AND labeler IS NULL) OR (role = 'labeler' AND labeler IS NOT NULL)",
        name="tokens_role",
    ),
)

leases = Table(
    "leases",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),  # the id that the labeler sees
    Column("labeler", ForeignKey("labelers.id"), nullable=False),
    Column("item", ForeignKey("items.id"), nullable=False),
    Column("state", Text, nullable=False),  # see lease_states.py
    Column("check_turn", BigInteger),  # for a check item, how many leases the labeler had been given before
    Column("excused", Boolean, nullable=False),  # its vote is older than the labeler's last resume
    Column("seq", BigInteger, nullable=False),
    Column("leased_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    UniqueConstraint("labeler", "item"),
    CheckConstraint(
        "state IN ('open', 'expired', 'skipped', 'voted', 'late', 'imported', 'rejected')",
        name="leases_state",
    ),
    Index("leases_by_state", "state", "expires_at"),
    Index("leases_by_labeler", "labeler", "state"),
    Index("leases_by_item", "item"),
)

votes = Table(
    "votes",
    metadata,
    Column("lease", ForeignKey("leases.id"), primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("label", Integer, primary_key=True),
    Column("cast_at", Double, nullable=False),
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

decisions = Table(
    "decisions",
    metadata,
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("label", Integer, primary_key=True),
    Column("decided_at", Double, nullable=False),
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

examples = Table(
    "examples",
    metadata,
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("label", Integer, primary_key=True),
    ForeignKeyConstraint(["question", "label"], ["classes.question", "classes.id"]),
)

audits = Table(
    "audits",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False),
    Column("scope", Integer, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("votes", BigInteger, nullable=False),  # behind the frozen labels
    Column("frozen", LargeBinary, nullable=False),
    Column("scores", JSON),
    CheckConstraint("state IN ('open', 'finished', 'abandoned')", name="audits_state"),
)

samples = Table(
    "samples",
    metadata,
    Column("audit", ForeignKey("audits.number"), primary_key=True),
    Column("item", ForeignKey("items.id"), primary_key=True),
    Column("position", Integer, nullable=False),
    Column("answers", JSON(none_as_null=True)),  # by name, as the frozen labels have them
)

learning_curve = Table(
    "learning_curve",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("phase", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("votes", BigInteger, nullable=False),
    Column("spent", BigInteger, nullable=False),
    Column("estimates", JSON, nullable=False),  # of the accuracy, per question
)

history = Table(
    "history",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("lease", ForeignKey("leases.id"), nullable=False, index=True),
    Column("seq", BigInteger, nullable=False),
    Column("answers", JSON, nullable=False),  # [[question, class], ...]
    Column("skip", Text),
    Column("received_at", Double, nullable=False),
)

imports = Table(
    "imports",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("file", Text, nullable=False),
    Column("trusted", Boolean, nullable=False),
    Column("changes", BigInteger, nullable=False),
    Column("imported_at", Double, nullable=False),
    Column("undone", Boolean, nullable=False),
)

# What each import that still stands has changed, so that it can be undone.
import_changes = Table(
    "import_changes",
    metadata,
    Column("number", ForeignKey("imports.number"), primary_key=True),
    Column("labeler", Integer, primary_key=True),  # -1 for the owner
    Column("item", Integer, primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("before", JSON(none_as_null=True)),
    Column("after", JSON, nullable=False),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("file", Text, nullable=False),
    Column("summary", JSON, nullable=False),
)

# A row per labeler, since claims wait while a refit replaces them.
worklists = Table(
    "worklists",
    metadata,
    Column("labeler", Integer, primary_key=True, autoincrement=False),
    Column("ranked", JSON, nullable=False),  # [[item, its votes as the refit saw them], ...]
    Column("checks", JSON, nullable=False),  # [[turn, item], ...]
)
