"""The tables for webhooks and for changed labels."""

from sqlalchemy import JSON, Column, Double, Table, Text

from crewlabel.store.schema import Serial, metadata

# A row is something that has happened, of which webhooks tell.
events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("type", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Column("happened_at", Double, nullable=False),
)
