"""The pages about a project's people."""

from fastapi import Request, Response

from crewlabel.project.labelers import crowd_link
from crewlabel.project.labelers.pausing import read_report
from crewlabel.project.status import read_status
from crewlabel.store.people import name_key
from crewlabel.web.access import Storage
from crewlabel.web.owner.routing import Position, owner_page, page_router
from crewlabel.web.served import served
from crewlabel.workspace.members import read_members, read_role_links

router, for_reviewers = page_router(), page_router(reviewers=True)

_PAGE = 50


@router.get("/people")
def people(project: Storage, request: Request, search: str = "", page: Position = 0) -> Response:
    """Show the labelers, the members with accounts, and the ways to invite more."""
    status, home = read_status(project, quick=True), served(request).home
    is_open, signups = crowd_link.signups(project)
    found = [person for person in status.labelers if name_key(search) in name_key(person.labeler)]
    found.sort(key=lambda person: person.status not in ("paused", "flagged"))
    return owner_page(
        request,
        "people",
        status=status,
        is_open=is_open,
        signups=signups,
        members=read_members(home.workspace, home.listing.name) if home else [],
        role_links=read_role_links(home.workspace, home.listing.name) if home else [],
        labelers=found[page * _PAGE :][:_PAGE],
        search=search,
        count=len(found),
        page=page,
        size=_PAGE,
    )


@for_reviewers.get("/labeler")
def labeler(project: Storage, request: Request, name: str) -> Response:
    """Show the evidence on one labeler."""
    return owner_page(request, "labeler", report=read_report(project, name), status=read_status(project, quick=True))
