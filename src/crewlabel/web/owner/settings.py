"""The pages of the settings: the declared ones, the classes, the columns and the encoder."""

from fastapi import Request, Response

from crewlabel.encoders import BUILT_IN
from crewlabel.operations.classes import ReadClasses, SuggestClusters
from crewlabel.operations.columns import AccuracyBy
from crewlabel.operations.decisions import ReadExamples
from crewlabel.operations.work import ReadStatus
from crewlabel.project.encoding.comparing import FEWEST_ITEMS
from crewlabel.project.settings.declarations import GROUPS
from crewlabel.questions import QUESTION_KINDS
from crewlabel.web.routing import ThisProject, owner_page, page_router

router = page_router()


@router.get("/settings")
def settings_page(request: Request, section: str = GROUPS[0]) -> Response:
    """Show one group of settings."""
    return owner_page(request, "settings", section=section if section in GROUPS else GROUPS[0])


@router.get("/settings/classes")
def classes_page(project: ThisProject, request: Request, question: str = "", name: str = "") -> Response:
    """Show the questions with their classes and examples, or one class with all that can be done to it."""
    rows, examples = project.call(ReadClasses), project.call(ReadExamples)
    if chosen := next((row for row in rows if (row.question, row.name) == (question, name)), None):
        return owner_page(request, "class", section="Classes", chosen=chosen, examples=examples)
    return owner_page(request, "classes", section="Classes", rows=rows, examples=examples)


@router.get("/clusters")
def clusters_page(project: ThisProject, request: Request, question: str = "") -> Response:
    """Show the suggested clusters, each with the field that makes a class of it."""
    status = project.call(ReadStatus, quick=True)
    plain = [own.question for own in status.questions if QUESTION_KINDS[own.kind].takes_none_of_these]
    question = question if question in plain else next(iter(plain), "")
    found = project.call(SuggestClusters, question=question) if question else []
    return owner_page(request, "clusters", status=status, section="Classes", question=question, clusters=found)


@router.get("/settings/columns")
def columns_page(project: ThisProject, request: Request, column: str = "", question: str = "") -> Response:
    """Show which columns labelers see, and the accuracy by the values of one."""
    status = project.call(ReadStatus, quick=True)
    question = question or status.questions[0].question
    scores = project.call(AccuracyBy, column=column, question=question) if column else []
    shown = {"columns": project.columns(), "column": column, "question": question, "scores": scores}
    return owner_page(request, "columns", status=status, section="Columns", **shown)


@router.get("/settings/encoder")
def encoder_page(project: ThisProject, request: Request) -> Response:
    """Show the encoder, and the others that can be compared with it or take its place."""
    shown = {"encoder": project.encoder(), "built_in": BUILT_IN, "fewest": FEWEST_ITEMS}
    return owner_page(request, "encoder", section="Encoder", **shown)
