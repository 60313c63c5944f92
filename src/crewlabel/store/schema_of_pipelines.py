"""The tables for webhooks and for changed labels."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text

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

# A row is a state that lasts, such as a stop or a fault, whose beginning was recorded as an event.
known_states = Table(
    "known_states",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("state", Text, nullable=False),
)

# A row says that one receiver gets the project's events.
webhooks = Table(
    "webhooks",
    metadata,
    Column("receiver", Text, primary_key=True),  # a name; only the server's environment has the address
    Column("secret", Text, nullable=False),
    Column("types", JSON(none_as_null=True)),  # of the events that it gets, or NULL for all
    Column("delivered_at", Double),
    Column("failures", Integer, nullable=False),  # tries that have failed since then
    Column("problem", Text),  # why the last of those failed
    Column("given_up", Integer, nullable=False),  # events that it never got
)

# A row is an event that a receiver has yet to get.
deliveries = Table(
    "deliveries",
    metadata,
    Column("key", Text, primary_key=True),  # its `webhook-id`
    Column("event", Serial, ForeignKey("events.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("receiver", Text, ForeignKey("webhooks.receiver", ondelete="CASCADE"), nullable=False),
    Column("tries", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("held_until", Double, nullable=False),  # by the server that is sending it
)

# A row is the labels as they were given out with one cursor.
label_versions = Table(
    "label_versions",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),  # rises by the number of changes
    Column("key", Text, nullable=False),  # random, since a restored project uses the same numbers again
    Column("digests", LargeBinary, nullable=False),  # the newest row has all, and others those that changed next
)
