"""Format 4: each of the owner's labels records how its item was chosen."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("decisions", sa.Column("choice", sa.Integer()))
    op.execute("UPDATE decisions SET choice = 0")
    op.execute(
        "UPDATE decisions SET choice = 1 WHERE item IN (SELECT item FROM samples JOIN audits ON audit = number "
        "WHERE state = 'finished' AND answers IS NOT NULL)"
    )
    op.execute(
        "UPDATE decisions SET choice = 2 WHERE EXISTS "
        "(SELECT 1 FROM examples WHERE examples.item = decisions.item AND examples.question = decisions.question)"
    )
    with op.batch_alter_table("decisions") as table:
        table.alter_column("choice", nullable=False)
