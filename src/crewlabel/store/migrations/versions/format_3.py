"""Format 3: a lease's state in one column, questions and items of any kind, and plainer names.

From this format on, a project may have no features, and an audit's frozen labels name their question's kind.
"""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    _join_lease_flags()
    _open_up_kinds()
    op.alter_column("project", "settings", new_column_name="setup")
    op.alter_column("project", "rules", new_column_name="settings")
    op.alter_column("project", "stretch", new_column_name="phase")
    op.alter_column("course", "stretch", new_column_name="phase")
    op.rename_table("course", "learning_curve")
    op.drop_index("ix_rulings_labeler")
    op.rename_table("rulings", "status_changes")
    op.create_index("ix_status_changes_labeler", "status_changes", ["labeler"])


def _join_lease_flags() -> None:
    op.drop_index("leases_late")
    with op.batch_alter_table("leases") as table:
        table.drop_constraint("leases_state", type_="check")
    op.execute(
        "UPDATE leases SET state = CASE WHEN NOT imported THEN 'late' WHEN holds THEN 'imported' ELSE 'rejected' END "
        "WHERE state = 'voted' AND (imported OR NOT holds)"
    )
    with op.batch_alter_table("leases") as table:
        table.drop_column("holds")
        table.drop_column("imported")
        table.create_check_constraint(
            "leases_state", "state IN ('open', 'expired', 'skipped', 'voted', 'late', 'imported', 'rejected')"
        )


def _open_up_kinds() -> None:
    with op.batch_alter_table("items") as table:
        table.drop_constraint("items_kind", type_="check")
    op.add_column("questions", sa.Column("kind", sa.Text()))
    op.execute("UPDATE questions SET kind = CASE WHEN multiple THEN 'multi_label' ELSE 'single_choice' END")
    with op.batch_alter_table("questions") as table:
        table.alter_column("kind", nullable=False)
        table.drop_column("multiple")
