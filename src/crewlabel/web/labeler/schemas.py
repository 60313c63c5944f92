"""The request and reply bodies of the labelers' routes."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from crewlabel.items import ITEM_KINDS
from crewlabel.operations.fields import RequestModel
from crewlabel.questions import Answer

MAX_LEASES = 50


class LeaseRequest(RequestModel):
    """A request for items to vote on."""

    count: Annotated[int, Field(ge=1, le=MAX_LEASES, description="Open leases to hold in all")] = 1
    resume: list[str] = Field(
        default=[], max_length=4 * MAX_LEASES, description="Leases to open again if they have expired"
    )


class Lease(BaseModel):
    """An item that is held for one labeler for a limited time."""

    id: str
    key: str
    url: str
    expires_at: datetime
    kind: Annotated[str, Field(description=f"One of {', '.join(ITEM_KINDS)}")]
    seq: Annotated[int, Field(description="The highest seq stored for this lease, or 0")]


class Completion(BaseModel):
    """The code or address that a participant from a paid crowd gets on finishing."""

    code: str | None
    url: str | None


class Leases(BaseModel):
    """The leases that a labeler holds, and the state of their work."""

    state: Annotated[str, Field(description="working, wait, done or paused")]
    leases: list[Lease]
    completion: Annotated[Completion | None, Field(description="At the end, for those who came by the open link")] = (
        None
    )


class Vote(RequestModel):
    """A labeler's answers for one lease, by question, or their reason to skip it."""

    seq: Annotated[int, Field(ge=0, lt=2**53)] = 1
    answers: dict[str, Answer] = Field(default={})
    skip: Literal["unsure", "broken"] | None = None
    note: Annotated[str, Field(max_length=500, description="What the item is, if it is none of the classes")] = ""
    overwrite: Annotated[bool, Field(description="Whether this may replace a vote that the lease has")] = True


class Receipt(BaseModel):
    """The outcome of a vote, which says whether it counts."""

    counted: bool
    already_answered: Annotated[bool, Field(description="Given only if an earlier vote stands instead")] = False


class Question(BaseModel):
    """A question and its classes. With `multiple`, an answer may have any number of them."""

    question: str
    classes: list[str]
    multiple: bool
    descriptions: dict[str, str] = {}
    only_if: Annotated[
        tuple[str, list[str]] | None, Field(description="A question, and its answers that lead here")
    ] = None


class Written(BaseModel):
    """A question that is answered with a text, which goes among a vote's answers."""

    question: str
    required: bool
    only_if: tuple[str, list[str]] | None = None


class Example(BaseModel):
    """An item that labelers see as an example of a class."""

    question: str
    label: str
    url: str
    kind: str


class Instructions(BaseModel):
    """The owner's instructions for labelers, with the examples."""

    text: str
    html: Annotated[str | None, Field(description="The text as HTML, if it is Markdown")] = None
    examples: list[Example]


class Job(BaseModel):
    """A labeler's name, their number of paid votes, and the questions that they answer."""

    labeler: str
    votes: int
    questions: list[Question]
    written: list[Written] = []
