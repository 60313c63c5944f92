"""The pages that people open."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from crewlabel.project import labeling
from crewlabel.project.people import identify
from crewlabel.project.status import ENOUGH_VOTES, doubtful, read_status
from crewlabel.store.people import Labeler
from crewlabel.web.access import OWNER_ONLY, AsLabeler, Bearer, OpenProject, caller, cookie_name, no_entry

router = APIRouter(include_in_schema=False)

_templates = Jinja2Templates(Path(__file__).with_name("templates"))
_COOKIE_SECONDS = 180 * 24 * 3600
_KEYS = "1234567890abcdefghijklmnopqrtvwxyz"  # without s and u, which skip and undo


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> Response:
    return _templates.TemplateResponse(request, template, context, status_code)


def class_keys(classes: tuple[str, ...]) -> list[str]:
    """A key for each class while keys last. A class named by one character gets that character."""
    own = {name: name.lower() for name in classes if len(name) == 1 and name.lower() in _KEYS}
    free = (key for key in _KEYS if key not in own.values())
    return [own.get(name) or next(free, "") for name in classes]


@router.get("/")
def home(project: OpenProject, request: Request, bearer: Bearer) -> Response:
    person = caller(project, request, bearer, prefer=Labeler)
    return RedirectResponse("/label" if isinstance(person, Labeler) else "/owner", 303)


@router.get("/join/{token}")
def join(project: OpenProject, request: Request, token: str) -> Response:
    """Move the token from the address bar into a cookie. The link works any number of times."""
    person = identify(project, token)
    if person is None:
        raise no_entry()
    response, names = RedirectResponse("/owner", 303), [cookie_name(project, type(person))]
    if isinstance(person, Labeler):
        response = RedirectResponse(f"/label?as={person.id}", 303)
        names.append(cookie_name(project, Labeler, str(person.id)))
    for name in names:
        secure = request.url.scheme == "https"
        response.set_cookie(name, token, _COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure)
    return response


@router.get("/label")
def label(project: OpenProject, request: Request, labeler: AsLabeler) -> Response:
    question = project.questions[0]
    return render(
        request,
        "label.html",
        labeler=labeler,
        storage=f"crewlabel/{project.uid}/{labeler.id}",
        votes=labeling.count_votes(project, labeler.id),
        question=question.name,
        classes=list(zip(question.classes, class_keys(question.classes), strict=True)),
    )


@router.get("/owner", dependencies=OWNER_ONLY)
def owner(project: OpenProject, request: Request) -> Response:
    status = read_status(project)
    return render(request, "owner.html", status=status, doubtful=doubtful(status), enough_votes=ENOUGH_VOTES)
