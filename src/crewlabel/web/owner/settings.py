"""Routes for the work as a whole: its status, settings and classes."""

from crewlabel.project.folder.checking import CheckReport
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.status import Status
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import ThisProject, api_router

router = api_router()


class NamedClass(Body):
    question: str | None = None
    name: str


class ClassChange(NamedClass):
    to: str


@router.get("/status")
def status(project: ThisProject) -> Status:
    """Where the project stands. Counts are live, and estimates are as of the last refit."""
    return project.status()


@router.post("/refit", status_code=204)
def refit(project: ThisProject) -> None:
    """Wait until the worker has learned from all votes so far."""
    project.refit()


@router.get("/check")
def check(project: ThisProject) -> CheckReport:
    """Look for damage in the votes, the features and the items' files."""
    return project.check()


@router.get("/settings")
def settings(project: ThisProject) -> Settings:
    """The settings as they are."""
    return project.settings()


@router.post("/settings")
def change_settings(project: ThisProject, body: dict[str, str | bool | int | float | None]) -> Settings:
    """Change the settings that are named. null or "" resets one, and true and false stand for on and off."""
    return project.settings(**body)


@router.post("/stop", status_code=204)
def stop(project: ThisProject) -> None:
    """Give out no more items."""
    project.stop()


@router.post("/reopen", status_code=204)
def reopen(project: ThisProject) -> None:
    """Go on after the work has stopped."""
    project.reopen()


@router.post("/classes/add", status_code=204)
def add_class(project: ThisProject, body: NamedClass) -> None:
    """Add a class, or undo its merge."""
    project.add_class(body.name, body.question)


@router.post("/classes/rename", status_code=204)
def rename_class(project: ThisProject, body: ClassChange) -> None:
    """Give a class another name."""
    project.rename_class(body.name, body.to, body.question)


@router.post("/classes/merge", status_code=204)
def merge_class(project: ThisProject, body: ClassChange) -> None:
    """Count one class as another."""
    project.merge_class(body.name, body.to, body.question)
