"""The route by which an owner or a reviewer votes too. It is no operation, since it is about their browser."""

from fastapi import Depends, Request, Response

from crewlabel.operations.labelers import Link
from crewlabel.project.labelers.invitations import identify, invite_owner
from crewlabel.store.people import Labeler
from crewlabel.web.access import AsViewer, Storage, cookie_name
from crewlabel.web.cookies import set_cookie
from crewlabel.web.routing import api_router, only_parameters, refuse_if_archived
from crewlabel.web.served import served, urls_of
from crewlabel.workspace.members import join_labelers

router = api_router(reviewers=True)


@router.post(
    "/join", dependencies=[only_parameters(), Depends(refuse_if_archived)], openapi_extra={"x-role": "reviewer"}
)
def join(project: Storage, request: Request, response: Response, viewer: AsViewer) -> Link:
    """Let the caller's browser vote as a labeler too, and return the address of its labeling page."""
    if (home := served(request).home) and viewer.account:
        return Link(urls_of(request).label(join_labelers(home.workspace, home.listing.name, project, viewer)))
    own_cookie = cookie_name(project, Labeler, "_own")
    token = request.cookies.get(own_cookie, "")
    if not isinstance(identify(project, token), Labeler):
        token = invite_owner(project).token
    person = identify(project, token)
    assert isinstance(person, Labeler)
    for name in (own_cookie, cookie_name(project, Labeler, str(person.id))):
        set_cookie(request, response, name, token)
    return Link(urls_of(request).label(person.id))
