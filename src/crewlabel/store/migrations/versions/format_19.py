"""Format 19: indexes of the items."""

import sqlalchemy as sa
from alembic import op

revision = "19"
down_revision = "18"


def upgrade() -> None:
    op.create_index("items_by_digest", "items", ["digest"])
    is_file = sa.text("kind = 'photo' OR kind = 'sound' OR kind = 'video'")
    op.create_index(
        "items_by_file", "items", ["content"], sqlite_where=is_file, postgresql_where=is_file, postgresql_using="hash"
    )
