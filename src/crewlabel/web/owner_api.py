"""The owner's HTTP interface."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from crewlabel.project import pausing
from crewlabel.project.status import Status, read_status
from crewlabel.web.access import OWNER_ONLY, OpenProject

router = APIRouter(prefix="/api/v1", dependencies=OWNER_ONLY)


class Names(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    labelers: Annotated[list[str], Field(min_length=1)]


class Changed(BaseModel):
    changed: list[str]


@router.get("/status")
def status(project: OpenProject) -> Status:
    """What `crewlabel status --json` prints."""
    return read_status(project)


@router.get("/evidence")
def evidence(project: OpenProject, labeler: str) -> pausing.Case:
    """What speaks for and against one labeler, as of the last refit."""
    return pausing.read_case(project, labeler)


@router.post("/pause")
def pause(project: OpenProject, body: Names) -> Changed:
    """Give these labelers no more work, and set their votes aside."""
    return Changed(changed=pausing.pause(project, body.labelers))


@router.post("/resume")
def resume(project: OpenProject, body: Names) -> Changed:
    """End a pause or a flag. The votes count again, and only new ones are tested."""
    return Changed(changed=pausing.resume(project, body.labelers))
