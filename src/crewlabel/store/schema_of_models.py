"""The tables for published models."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text

from crewlabel.store.schema import metadata

# A row is a published version of the classifier. Only the latest are kept.
model_versions = Table(
    "model_versions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("published_at", Double, nullable=False),
    Column("accuracy", Double),  # that it is to keep, or NULL if it answers everything
    Column("live", Boolean, nullable=False),  # it answers the requests that name no version
)

# A row is what a version consists of. It lies apart, since SQLite writes a whole row again when a column changes.
model_files = Table(
    "model_files",
    metadata,
    Column("number", ForeignKey("model_versions.number"), primary_key=True, autoincrement=False),
    Column("labels", LargeBinary, nullable=False),  # the cross-validated `Labels` of the items that trained it
    Column("model", LargeBinary, nullable=False),  # a model file
)

# A row is the digest of a token that can only ask for predictions.
predict_tokens = Table(
    "predict_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("collects", Boolean, nullable=False),  # the items on which the model abstains join the project
    Column("maker", Text, nullable=False),  # what the log calls them; empty if it was not made through a server
    Column("made_at", Double, nullable=False),
)
