"""The base of all request bodies."""

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    """A body that refuses unknown fields and values of another type, so that a slip never passes in silence."""

    model_config = ConfigDict(extra="forbid", strict=True)
