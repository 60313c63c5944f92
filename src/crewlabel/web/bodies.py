"""The base class of all request bodies."""

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    """A request body that refuses unknown fields and values of the wrong type, so that no mistake goes unnoticed."""

    model_config = ConfigDict(extra="forbid", strict=True)
