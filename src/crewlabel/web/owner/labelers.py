"""The routes that invite, revoke, pause and resume labelers, and manage the project's links."""

from fastapi import HTTPException, Request, Response
from pydantic import BaseModel

from crewlabel.project.labelers.invitations import Invitation, identify, invite_owner
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.store.people import Labeler
from crewlabel.web.access import AsViewer, Storage, cookie_name
from crewlabel.web.bodies import Body
from crewlabel.web.cookies import set_cookie
from crewlabel.web.owner.routing import Names, ThisProject, api_router
from crewlabel.web.served import served, urls_of
from crewlabel.workspace.members import join_labelers

router, for_reviewers = api_router(), api_router(reviewers=True)


class Labelers(Body):
    """The names of the labelers to act on."""

    labelers: Names


class Invitees(Labelers):
    """The names to invite. With `only_new`, known names are skipped."""

    only_new: bool = False


class Changed(BaseModel):
    """The names of the labelers whose status changed."""

    changed: list[str]


class Link(BaseModel):
    """A link that gives access to the project."""

    link: str


@router.post("/invite")
def invite(project: ThisProject, body: Invitees) -> list[Invitation]:
    """Make a link for each name. A known name's new link replaces the old one, unless `only_new` skips the name."""
    return [Invitation(*row) for row in project.invite(body.labelers, only_new=body.only_new).to_numpy()]


@for_reviewers.post("/join")
def join(project: Storage, request: Request, response: Response, viewer: AsViewer) -> Link:
    """Let the caller's browser vote as a labeler too, and return the address of its labeling page."""
    if (home := served(request).home) and viewer.account:
        return Link(link=urls_of(request).label(join_labelers(home.workspace, home.listing.name, project, viewer)))
    own_cookie = cookie_name(project, Labeler, "_own")
    token = request.cookies.get(own_cookie, "")
    if not isinstance(identify(project, token), Labeler):
        token = invite_owner(project).token
    person = identify(project, token)
    assert isinstance(person, Labeler)
    for name in (own_cookie, cookie_name(project, Labeler, str(person.id))):
        set_cookie(request, response, name, token)
    return Link(link=urls_of(request).label(person.id))


@router.post("/revoke", status_code=204)
def revoke(project: ThisProject, body: Labelers) -> None:
    """Revoke these labelers' links."""
    project.revoke(body.labelers)


@router.post("/crowd/open")
def open_link(project: ThisProject) -> Link:
    """Make an open link for a paid crowd, which replaces the previous one."""
    return Link(link=project.open_crowd_link())


@router.post("/crowd/close", status_code=204)
def close_link(project: ThisProject) -> None:
    """Close the open link, so that nobody else can sign up."""
    project.close_crowd_link()


@router.post("/owner-links")
def owner_link(project: ThisProject, viewer: AsViewer) -> Link:
    """Make another link to the owner's pages."""
    if viewer.by_token:
        raise HTTPException(
            403, "An API token cannot make an owner's link, which would outlast it. Sign in to make one."
        )
    if viewer.account and viewer.account.rests_on_provider:
        raise HTTPException(403, "An owner's link would outlast your single sign-on. Make an API token instead.")
    return Link(link=project.owner_link())


@router.post("/owner-links/revoke", status_code=204)
def revoke_owner_links(project: ThisProject) -> None:
    """Revoke all of the owner's links, the caller's included."""
    project.revoke_owner_links()


@router.get("/evidence")
def evidence(project: ThisProject, labeler: str) -> LabelerReport:
    """Return the evidence on one labeler's quality, as of the last refit."""
    return project.evidence(labeler, refit=False)


@router.post("/pause")
def pause(project: ThisProject, body: Labelers) -> Changed:
    """Give these labelers no more work, and set their votes aside."""
    return Changed(changed=project.pause(body.labelers))


@router.post("/resume")
def resume(project: ThisProject, body: Labelers) -> Changed:
    """Resume paused or flagged labelers. Their votes count again, and only new votes are tested."""
    return Changed(changed=project.resume(body.labelers))
