"""Routes for the work as a whole: its status, settings and classes."""

from crewlabel.project.settings import changing, classes
from crewlabel.project.settings.declarations import Rules
from crewlabel.project.status import Status, read_status
from crewlabel.web.access import OpenProject
from crewlabel.web.labeler.schemas import Body
from crewlabel.web.owner.routing import api_router

router = api_router()


class NamedClass(Body):
    question: str | None = None
    name: str


class ClassChange(NamedClass):
    to: str


@router.get("/status")
def status(project: OpenProject) -> Status:
    """What `crewlabel status --json` prints."""
    return read_status(project)


@router.post("/settings")
def change_settings(project: OpenProject, body: dict[str, str | bool | int | float | None]) -> Rules:
    """Change the settings that are named. null or "" resets one, and true and false stand for on and off."""
    return changing.change_rules(project, {name: _as_typed(value) for name, value in body.items()})


def _as_typed(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value)


@router.post("/stop", status_code=204)
def stop(project: OpenProject) -> None:
    changing.stop(project)


@router.post("/reopen", status_code=204)
def reopen(project: OpenProject) -> None:
    changing.reopen(project)


@router.post("/classes/add", status_code=204)
def add_class(project: OpenProject, body: NamedClass) -> None:
    classes.add_class(project, body.question, body.name)


@router.post("/classes/rename", status_code=204)
def rename_class(project: OpenProject, body: ClassChange) -> None:
    classes.rename_class(project, body.question, body.name, body.to)


@router.post("/classes/merge", status_code=204)
def merge_class(project: OpenProject, body: ClassChange) -> None:
    classes.merge_class(project, body.question, body.name, body.to)
