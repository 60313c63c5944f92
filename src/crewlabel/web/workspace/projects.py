"""A workspace's home, and the routes and pages that make, restore and bring in projects."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from crewlabel.errors import InputError, NotFound
from crewlabel.operations.classes import NewQuestion
from crewlabel.operations.fields import Reading
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.items.batches import Batch
from crewlabel.project.items.previews import Preview, preview_items, render_sample
from crewlabel.store.workspace.projects import Listing
from crewlabel.urls import HEALTH
from crewlabel.web.batches import BatchState, receive_file, state_of
from crewlabel.web.bodies import Body
from crewlabel.web.labeler.api import item_response
from crewlabel.web.rendering import render
from crewlabel.web.served import urls_of
from crewlabel.web.workspace.access import Admin, Creator, SignedIn, ThisWorkspace, routers
from crewlabel.workspace import projects
from crewlabel.workspace.members import may_create
from crewlabel.workspace.summaries import projects_of

router, pages = routers()


class NewProject(Reading):
    """A new project's title, questions and settings, and how to read its table of items."""

    title: str
    questions: list[NewQuestion]
    settings: dict[str, str] = Field(default_factory=dict)
    shown_columns: list[str] = Field(default_factory=list)


class Titled(Body):
    """The title of a project."""

    title: str


class Folder(Body):
    """One of the folders that the page offers."""

    folder: str


class Made(BaseModel):
    """The address of a new project's overview, and what its owner should know."""

    link: str
    warnings: list[str] = []


def _batch(workspace: ThisWorkspace, account: Creator, batch: str) -> Batch:
    return Batch(workspace.folder / "uploads" / str(account.id), batch)


OwnBatch = Annotated[Batch, Depends(_batch)]


@pages.get("/")
def home(workspace: ThisWorkspace, request: Request, account: SignedIn) -> Response:
    """Show the projects that somebody belongs to."""
    listed = [
        {
            "project": project,
            "role": role,
            "summary": None if project.archived else request.app.state.projects.summary(project),
        }
        for project, role in projects_of(workspace, account)
    ]
    return render(
        request, "workspace/home.html", account=account, listed=listed, may_create=may_create(workspace, account)
    )


@pages.get(HEALTH)
def health(workspace: ThisWorkspace) -> dict[str, str]:
    """Return 200 if the workspace's database answers."""
    workspace.addresses()
    return {"status": "ok"}


@pages.get("/new")
def new_page(request: Request, account: Creator) -> Response:
    """Show the page that makes a project."""
    return render(request, "workspace/new.html", account=account)


@pages.get("/bring-in")
def bring_in_page(workspace: ThisWorkspace, request: Request, account: Admin) -> Response:
    """Show the page that restores a backup, or lists an existing project."""
    context = {"folders": projects.unlisted_folders(workspace), "own_folder": workspace.projects_folder}
    return render(request, "workspace/bring_in.html", account=account, **context)


@router.post("/bring-in")
def bring_in(workspace: ThisWorkspace, request: Request, account: Admin, body: Folder) -> Made:
    """List a project that lies in one of the folders which the server may read."""
    folder = next((each for each in projects.unlisted_folders(workspace) if str(each) == body.folder), None)
    if folder is None:
        raise NotFound(
            "That is none of the folders that can be brought in. Load the page again, and take one of those."
        )
    return _made(request, projects.bring_in(workspace, account, folder))


@router.put("/uploads/{batch}", status_code=204)
async def upload(request: Request, own: OwnBatch, name: str) -> None:
    """Store one file of a batch."""
    await receive_file(request, await run_in_threadpool(own.path_for, name))


@router.get("/uploads/{batch}")
def batch_state(own: OwnBatch, files: bool = False) -> BatchState:
    """Return how far the work on a batch has come, and with `files` which of them have arrived."""
    return state_of(own, with_files=files)


@router.post("/uploads/{batch}/preview")
def preview(own: OwnBatch, body: Reading) -> Preview:
    """Say what would be understood of a batch of items."""
    with own.working("Reading") as progress:
        return preview_items(own, body.options(), progress)


@router.get("/uploads/{batch}/sample")
def sample(own: OwnBatch, name: str) -> Response:
    """Return one of a batch's files as a labeler would get it."""
    return item_response(render_sample(own, name))


@router.post("/uploads/{batch}/create")
def create(workspace: ThisWorkspace, request: Request, account: Creator, own: OwnBatch, body: NewProject) -> Made:
    """Make a project from a batch of items."""
    asked = [question.plan() for question in body.questions]
    warnings: list[str] = []
    with own.working("Making the project") as progress:

        def make(folder: Path, url: str | None) -> None:
            plan = Plan(
                own,
                [],
                database=url,
                reading=body.options(),
                questions=asked,
                shown_columns=body.shown_columns,
                settings=body.settings,
            )
            added = create_project(folder, plan, progress)
            warnings.extend([*(f"Left out {name}: {why}." for name, why in added.left_out.items()), *added.warnings])

        made = _made(request, projects.build(workspace, account, body.title, "Made the project", make), warnings)
        own.finish(made.model_dump())
        return made


@router.post("/uploads/{batch}/restore")
def restore(workspace: ThisWorkspace, request: Request, account: Admin, own: OwnBatch, body: Titled) -> Made:
    """Make a project from an uploaded backup."""
    with own.working("Restoring the project"):
        if len(files := list(own.files().values())) != 1:
            raise InputError(f"The batch has {len(files)} files. Upload one backup.")
        made = _made(request, projects.restore(workspace, account, body.title, files[0]))
        own.finish(made.model_dump())
        return made


def _made(request: Request, project: Listing, warnings: list[str] | None = None) -> Made:
    return Made(link=urls_of(request).project(project.name).owner(), warnings=warnings or [])
