"""Format 10: what the owner's answers and audits still vouch for, and which of a machine's calls were paid.

Items that differ in their other columns are no longer copies of each other.
"""

import time

import sqlalchemy as sa
from alembic import op

from crewlabel.store.items import distinguishing_cells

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
    op.add_column("project", sa.Column("edits", sa.BigInteger))
    op.add_column("audits", sa.Column("phase", sa.Integer))
    _begin_gaps()
    _count_paid_calls()
    _part_unlike_copies()
    _forget_machine_reports()
    # The newest snapshot may take outdated answers for the truth, so it must not count as up to date.
    op.execute("UPDATE project SET revision = revision + 1")


def _begin_gaps() -> None:
    """Take each class that is merged or deleted to have been so from the start, since nothing says when that began."""
    tx, names = op.get_bind(), ("question", "label", "instead", "began_at", "ended_at")
    rows = tx.execute(sa.text("SELECT question, id, merged_into, state FROM classes")).all()
    in_use = {(row.question, row.id) for row in rows if row.state in (None, "retired")}
    gaps: list[tuple[object, ...]] = []
    for question, label, into, state in rows:
        if into is not None or state == "deleted":
            gaps.append((question, label, into if (question, into) in in_use else None, 0, None))
        # It may have gone there by way of any other class that is merged into the same one.
        beside = [row.id for row in rows if into is not None and (row.question, row.merged_into) == (question, into)]
        gaps += [(question, label, other, 0, time.time()) for other in beside if other != label]
    if gaps:
        table = sa.table("class_gaps", *map(sa.column, names))
        tx.execute(sa.insert(table), [dict(zip(names, gap, strict=True)) for gap in gaps])


def _count_paid_calls() -> None:
    """Take the calls that gave an answer for those whose tokens were counted, and the others for free."""
    for name in ("counted_calls", "free_calls"):
        op.add_column("machines", sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    answered = "SELECT count(DISTINCT item) FROM predictions WHERE machine = machines.id AND length(scores) > 0"
    op.execute(
        f"UPDATE machines SET counted_calls = coalesce(nullif(({answered}), 0), calls) "
        "WHERE input_tokens + output_tokens > 0"
    )
    op.execute("UPDATE machines SET free_calls = calls - counted_calls WHERE counted_calls > 0")


def _part_unlike_copies() -> None:
    """Part the copies that differ in other columns. Each vote is stored with its own item, so none has to move."""
    tx = op.get_bind()
    items = sa.table("items", sa.column("id"), sa.column("digest"), sa.column("copy_of"), sa.column("fields", sa.JSON))
    project = sa.table("project", sa.column("setup", sa.JSON), sa.column("phase"), sa.column("stopped"))
    shown = (tx.scalar(sa.select(project.c.setup)) or {}).get("shown_columns", [])  # a new database has no row
    alike = sa.or_(items.c.copy_of.is_not(None), items.c.id.in_(sa.select(items.c.copy_of)))
    first: dict[object, int] = {}
    changes = []
    for number, digest, marked, fields in tx.execute(sa.select(items).where(alike).order_by(items.c.id)).all():
        original = first.setdefault((digest, frozenset(distinguishing_cells(fields, shown).items())), number)
        if (found := None if original == number else original) != marked:
            changes.append({"number": number, "original": found})
    if changes:
        change = sa.update(items).where(items.c.id == sa.bindparam("number")).values(copy_of=sa.bindparam("original"))
        tx.execute(change, changes)
        # Work that had stopped by itself has items to ask about again.
        stopped = sa.case((project.c.stopped == "owner", "owner"))
        tx.execute(sa.update(project).values(phase=project.c.phase + 1, stopped=stopped))


def _forget_machine_reports() -> None:
    """Take the reports on machines out of the snapshot, since they have other fields. The next refit makes new ones."""
    tx = op.get_bind()
    snapshots = sa.table("snapshots", sa.column("number"), sa.column("summary", sa.JSON))
    for number, summary in tx.execute(sa.select(snapshots)).all():
        tx.execute(sa.update(snapshots).where(snapshots.c.number == number).values(summary=summary | {"machines": []}))
