"""What the labelers' routes take and give."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from crewlabel.web.bodies import Body

MOST_LEASES = 50


class LeaseRequest(Body):
    count: Annotated[int, Field(ge=1, le=MOST_LEASES, description="Open leases to hold in all")] = 1
    resume: list[str] = Field(
        default=[], max_length=4 * MOST_LEASES, description="Leases to open again if they have expired"
    )


class Lease(BaseModel):
    id: str
    key: str
    url: str
    expires_at: datetime
    kind: Annotated[str, Field(description="photo, text, row or id")]
    seq: Annotated[int, Field(description="The highest seq stored for this lease, or 0")]


class Completion(BaseModel):
    code: str | None
    url: str | None


class Leases(BaseModel):
    state: Annotated[str, Field(description="working, wait, done or paused")]
    leases: list[Lease]
    completion: Annotated[Completion | None, Field(description="At the end, for those who came by the open link")] = (
        None
    )


class Vote(Body):
    seq: Annotated[int, Field(ge=0, lt=2**53)] = 1
    answers: dict[str, str | list[str]] = Field(default={})
    skip: Literal["unsure", "broken"] | None = None
    overwrite: Annotated[bool, Field(description="Whether this may replace a vote that the lease has")] = True


class Receipt(BaseModel):
    counted: bool
    already_answered: Annotated[bool, Field(description="Given only if an earlier vote stands instead")] = False


class Question(BaseModel):
    question: str
    classes: list[str]
    multiple: bool


class Example(BaseModel):
    question: str
    label: str
    url: str
    kind: str


class Instructions(BaseModel):
    text: str
    examples: list[Example]


class Job(BaseModel):
    labeler: str
    votes: int
    questions: list[Question]
