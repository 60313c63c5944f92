"""The pages about a project's people."""

from fastapi import Request, Response

from crewlabel.operations.labelers import ReadCrowd
from crewlabel.operations.work import ReadStatus
from crewlabel.store.people import name_key
from crewlabel.web.routing import Position, ThisProject, owner_page, page_router
from crewlabel.web.served import served
from crewlabel.workspace.members import read_members, read_role_links

router, for_reviewers = page_router(), page_router(reviewers=True)

_PAGE = 50


@router.get("/people")
def people(project: ThisProject, request: Request, search: str = "", page: Position = 0) -> Response:
    """Show the labelers, the members with accounts, and the ways to invite more."""
    status, home = project.call(ReadStatus, quick=True), served(request).home
    found = [person for person in status.labelers if name_key(search) in name_key(person.labeler)]
    found.sort(key=lambda person: person.status not in ("paused", "flagged"))
    return owner_page(
        request,
        "people",
        status=status,
        members=read_members(home.workspace, home.listing.name) if home else [],
        role_links=read_role_links(home.workspace, home.listing.name) if home else [],
        labelers=found[page * _PAGE :][:_PAGE],
        search=search,
        count=len(found),
        page=page,
        size=_PAGE,
        **vars(project.call(ReadCrowd)),
    )


@for_reviewers.get("/labeler")
def labeler(project: ThisProject, request: Request, name: str) -> Response:
    """Show the evidence on one labeler."""
    return owner_page(request, "labeler", report=project.evidence(name, refit=False))
