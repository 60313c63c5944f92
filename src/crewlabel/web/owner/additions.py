"""The page of the additions."""

from fastapi import Request, Response

from crewlabel.operations.additions import ReadAdditions
from crewlabel.web.routing import Position, ThisProject, owner_page, page_router

router = page_router(reviewers=True)

_PAGE = 50


@router.get("/additions")
def additions_page(project: ThisProject, request: Request, page: Position = 0) -> Response:
    """Show the additions, the newest first, and what needs attention."""
    found = project.call(ReadAdditions)[::-1]
    shown = found[page * _PAGE : (page + 1) * _PAGE]
    return owner_page(request, "additions", additions=shown, count=len(found), page=page, size=_PAGE)
