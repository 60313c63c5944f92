"""The routes for the project as a whole: its status, settings and classes."""

from crewlabel.project.folder.checking import CheckReport
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.status import Status
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import ThisProject, api_router

router = api_router()


class NamedClass(Body):
    """A class, with its question if the project has several."""

    question: str | None = None
    name: str


class ClassChange(NamedClass):
    """A class, with its new name or the class to merge it into."""

    to: str


@router.get("/status")
def status(project: ThisProject) -> Status:
    """Return the project's status. Counts are live, and estimates are as of the last refit."""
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
    """Return the current settings."""
    return project.settings()


@router.post("/settings")
def change_settings(project: ThisProject, body: dict[str, str | bool | int | float | None]) -> Settings:
    """Change the settings that are named. null or "" resets one, and true and false stand for on and off."""
    return project.settings(**body)


@router.post("/stop", status_code=204)
def stop(project: ThisProject) -> None:
    """Stop giving out items."""
    project.stop()


@router.post("/reopen", status_code=204)
def reopen(project: ThisProject) -> None:
    """Give out items again after the work has stopped."""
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
    """Merge a class into another, so that its votes and labels count as the other's."""
    project.merge_class(body.name, body.to, body.question)
