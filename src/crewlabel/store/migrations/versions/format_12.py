"""Format 12: the setup's encoder may be made of several, and may grow. No table changes."""

revision = "12"
down_revision = "11"


def upgrade() -> None:
    pass
