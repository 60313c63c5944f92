"""Format 17: published models."""

revision = "17"
down_revision = "16"


def upgrade() -> None:
    pass
