"""Format 19: indexes of the items."""

revision = "19"
down_revision = "18"


def upgrade() -> None:
    pass
