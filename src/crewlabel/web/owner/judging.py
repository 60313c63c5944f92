"""The pages of the written answers, and of how people and machines lean on pairs."""

from fastapi import Request, Response

from crewlabel.operations.pairs import ReadLeanings
from crewlabel.operations.written import CountWritten, GroupWritten
from crewlabel.project.written.grouping import MOST_TEXTS, usual_question
from crewlabel.web.routing import Position, ThisProject, owner_page, page_router

router = page_router(reviewers=True)

_GROUPS_A_PAGE = 20


@router.get("/written")
def written(
    project: ThisProject, request: Request, question: str = "", search: str = "", page: Position = 0
) -> Response:
    """Show the answers to one written question in groups, each with the field that makes a class of it."""
    counts = project.call(CountWritten)
    question = question if question in counts else next(iter(counts), "")
    found = project.call(GroupWritten, question=question, search=search) if question else []
    groups, lone = ([own for own in found if (len(own.answers) > 1) == is_group] for is_group in (True, False))
    shown = {"counts": counts, "question": question, "search": search, "into": usual_question(question)}
    paging = {"page": page, "size": _GROUPS_A_PAGE, "most": MOST_TEXTS}
    return owner_page(request, "written", groups=groups, lone=[own.answers[0] for own in lone], **shown, **paging)


@router.get("/leanings")
def leanings(project: ThisProject, request: Request) -> Response:
    """Show how far people and machines lean toward a position, or toward the longer side."""
    return owner_page(request, "leanings", leanings=project.call(ReadLeanings))
