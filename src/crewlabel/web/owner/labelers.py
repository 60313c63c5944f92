"""Routes for letting labelers in and out, and for judging them."""

from pydantic import BaseModel

from crewlabel.project.labelers import crowd_link, invitations, pausing
from crewlabel.web.access import OpenProject
from crewlabel.web.labeler.schemas import Body
from crewlabel.web.owner.routing import Names, api_router

router = api_router()


class Labelers(Body):
    labelers: Names


class Invitees(Labelers):
    only_new: bool = False


class Changed(BaseModel):
    changed: list[str]


class Link(BaseModel):
    link: str


@router.post("/invite")
def invite(project: OpenProject, body: Invitees) -> list[invitations.Invitation]:
    """A known name gets a new link, which ends the old one. With `only_new`, it is passed over."""
    return invitations.invite(project, body.labelers, only_new=body.only_new)


@router.post("/revoke", status_code=204)
def revoke(project: OpenProject, body: Labelers) -> None:
    invitations.revoke(project, body.labelers)


@router.post("/crowd/open")
def open_link(project: OpenProject) -> Link:
    """A new open link, which ends the last."""
    return Link(link=crowd_link.open_link(project))


@router.post("/crowd/close", status_code=204)
def close_link(project: OpenProject) -> None:
    crowd_link.close_link(project)


@router.get("/evidence")
def evidence(project: OpenProject, labeler: str) -> pausing.Case:
    """What speaks for and against one labeler, as of the last refit."""
    return pausing.read_case(project, labeler, blind=True)


@router.post("/pause")
def pause(project: OpenProject, body: Labelers) -> Changed:
    """Give these labelers no more work, and set their votes aside."""
    return Changed(changed=pausing.pause(project, body.labelers))


@router.post("/resume")
def resume(project: OpenProject, body: Labelers) -> Changed:
    """End a pause or a flag. The votes count again, and only new ones are tested."""
    return Changed(changed=pausing.resume(project, body.labelers))
