"""The pages for imports and downloads."""

from fastapi import Request, Response

from crewlabel.project.exchange.previews import Holds
from crewlabel.web.routing import ThisProject, owner_page, page_router

router = page_router()


@router.get("/data")
def downloads(project: ThisProject, request: Request) -> Response:
    """Show everything that can be downloaded."""
    return owner_page(request, "data", encoder=project.encoder().name)


@router.get("/import")
def imports(project: ThisProject, request: Request, holds: Holds = "items") -> Response:
    """Show the page that takes more items, votes, the owner's labels or predictions."""
    return owner_page(request, "import", holds=holds, imports=project.imports())
