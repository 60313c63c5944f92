"""The way in, and the labeling page."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from crewlabel.project import labeling
from crewlabel.project.people import identify
from crewlabel.store.people import Labeler
from crewlabel.web.access import AsLabeler, Bearer, OpenProject, caller, cookie_name, no_entry
from crewlabel.web.rendering import render

router = APIRouter(include_in_schema=False)

_COOKIE_SECONDS = 180 * 24 * 3600
_KEYS = "1234567890abcdefghijklmnopqrtvwxyz"  # without s and u, which skip and undo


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
