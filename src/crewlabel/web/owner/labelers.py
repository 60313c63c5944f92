"""Routes for letting labelers in and out, and for judging them."""

from pydantic import BaseModel

from crewlabel.project.labelers.invitations import Invitation
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import Names, ThisProject, api_router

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
def invite(project: ThisProject, body: Invitees) -> list[Invitation]:
    """Give each name a link. A known name's new link ends the old one; with `only_new`, it is passed over."""
    return [Invitation(*row) for row in project.invite(body.labelers, only_new=body.only_new).to_numpy()]


@router.post("/revoke", status_code=204)
def revoke(project: ThisProject, body: Labelers) -> None:
    """End these labelers' links."""
    project.revoke(body.labelers)


@router.post("/crowd/open")
def open_link(project: ThisProject) -> Link:
    """Make a new open link, which ends the last."""
    return Link(link=project.open_crowd_link())


@router.post("/crowd/close", status_code=204)
def close_link(project: ThisProject) -> None:
    """Let nobody else sign up."""
    project.close_crowd_link()


@router.post("/owner-links")
def owner_link(project: ThisProject) -> Link:
    """Make a further link to the owner's pages."""
    return Link(link=project.owner_link())


@router.post("/owner-links/revoke", status_code=204)
def revoke_owner_links(project: ThisProject) -> None:
    """End all of the owner's links, the caller's included."""
    project.revoke_owner_links()


@router.get("/evidence")
def evidence(project: ThisProject, labeler: str) -> LabelerReport:
    """What speaks for and against one labeler, as of the last refit."""
    return project.evidence(labeler, refit=False)


@router.post("/pause")
def pause(project: ThisProject, body: Labelers) -> Changed:
    """Give these labelers no more work, and set their votes aside."""
    return Changed(changed=project.pause(body.labelers))


@router.post("/resume")
def resume(project: ThisProject, body: Labelers) -> Changed:
    """End a pause or a flag. The votes count again, and only new ones are tested."""
    return Changed(changed=project.resume(body.labelers))
