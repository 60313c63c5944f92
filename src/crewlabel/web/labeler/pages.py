"""The invitation links, the crowd's sign-up page and the labeling page."""

import secrets

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from crewlabel.errors import InputError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import crowd_link
from crewlabel.project.labelers.invitations import identify
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.settings.changing import read_settings
from crewlabel.store.people import Labeler, Owner
from crewlabel.urls import CROWD, JOIN, LABEL
from crewlabel.web.access import (
    AsLabeler,
    Bearer,
    Storage,
    caller,
    cookie_name,
    rate_limit_is_on,
    sign_in,
    unauthorized,
)
from crewlabel.web.cookies import set_cookie, signed_in
from crewlabel.web.labeler.api import checksum, edition
from crewlabel.web.rendering import render
from crewlabel.web.served import served, urls_of
from crewlabel.workspace.members import viewer_of

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(project: Storage, request: Request, bearer: Bearer) -> Response:
    """Redirect a labeler to the labeling page, and the owner to the overview."""
    person = caller(project, request, bearer, prefer=Owner if served(request).home else Labeler)
    return RedirectResponse(urls_of(request).label() if isinstance(person, Labeler) else urls_of(request).owner(), 303)


@router.get(JOIN + "/{token}")
def join(project: Storage, request: Request, token: str) -> Response:
    """Sign in the holder of an invitation link, which works any number of times."""
    person = identify(project, token)
    if person is None:
        raise unauthorized()
    return sign_in(project, request, person, token)


@router.api_route(CROWD + "/{token}", methods=["GET", "POST"])
def open_link(project: Storage, request: Request, token: str) -> Response:
    """Show the open link's welcome page, sign up a new participant, or sign in a returning one.

    Only a POST signs up, so a link preview cannot use up somebody's id.
    """
    arrival = crowd_link.look_up_participant(project, token, dict(request.query_params))
    secret_name = f"crewlabel_{project.uid}_browser"
    secret = request.cookies.get(secret_name)
    refusal = arrival.refusal
    if known := arrival.known:
        # The second token is for a browser whose sign-up went through, but whose reply was lost.
        tokens = (
            request.cookies.get(cookie_name(project, Labeler, str(known.id))),
            secret and crowd_link.token_for(secret, known.name),
        )
        for candidate in filter(None, tokens):
            person = identify(project, candidate)
            if isinstance(person, Labeler) and person.id == known.id:
                return sign_in(project, request, person, candidate)
    if request.method == "POST":
        served(request).signups.admit(request.client and request.client.host, lambda: rate_limit_is_on(project))
        try:
            return sign_in(project, request, *crowd_link.sign_up(project, token, arrival.participant, secret))
        except InputError as error:
            refusal = refusal or str(error)
    if not arrival.is_open:
        status_code = 404
    elif request.method == "POST":
        status_code = 422
    else:
        status_code = 200
    response = render(request, "welcome.html", status_code, arrival=arrival, refusal=refusal)
    if not secret:
        set_cookie(request, response, secret_name, secrets.token_hex(20))
    return response


@router.get(LABEL)
def label(project: Storage, request: Request, labeler: AsLabeler) -> Response:
    """Show the labeling page."""
    questions, written = project.all_questions
    settings = read_settings(project)
    return render(
        request,
        "label.html",
        labeler=labeler,
        # A workspace may hold a project twice, when a backup was restored beside it.
        storage=f"crewlabel/{project.uid}/{labeler.id}{urls_of(request).root if served(request).home else ''}",
        way_back=_way_back(project, request),
        votes=labeler.votes,
        quota=settings.quota if labeler.crowd else None,
        guided=bool(settings.instructions or read_examples(project)),
        instructions=checksum(settings.instructions) if settings.instructions else "",
        questions=questions,
        written=written,
        edition=edition(questions, written, served(request).shown_columns()),
    )


def _way_back(project: ProjectStorage, request: Request) -> tuple[str, str] | None:
    """Return the title and address of the page to go back to, if this browser has more than a labeler's link."""
    home = served(request).home
    account = home and signed_in(home.workspace, request)
    viewer = home and account and viewer_of(home.workspace, home.listing.name, account)
    if (viewer and viewer.role != "labeler") or cookie_name(project, Owner) in request.cookies:
        return "Overview", urls_of(request).owner()
    return ("Projects", home.urls.workspace()) if home and account else None
