"""The ways in, and the labeling page."""

import secrets

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from crewlabel.errors import InputError
from crewlabel.project.labelers import crowd_link
from crewlabel.project.labelers.invitations import identify
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.settings.changing import read_settings
from crewlabel.store.people import Labeler
from crewlabel.urls import CROWD, JOIN, LABEL
from crewlabel.web.access import (
    AsLabeler,
    Bearer,
    Storage,
    caller,
    cookie_name,
    is_limited,
    let_in,
    no_entry,
    set_cookie,
    urls_of,
)
from crewlabel.web.labeler.api import checksum, edition
from crewlabel.web.rendering import render

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(project: Storage, request: Request, bearer: Bearer) -> Response:
    person = caller(project, request, bearer, prefer=Labeler)
    return RedirectResponse(urls_of(request).label() if isinstance(person, Labeler) else urls_of(request).owner(), 303)


@router.get(JOIN + "/{token}")
def join(project: Storage, request: Request, token: str) -> Response:
    """The link works any number of times."""
    person = identify(project, token)
    if person is None:
        raise no_entry()
    return let_in(project, request, person, token)


@router.api_route(CROWD + "/{token}", methods=["GET", "POST"])
def open_link(project: Storage, request: Request, token: str) -> Response:
    """Only a POST signs up, so a link preview cannot use up somebody's id."""
    arrival, secret_name = (
        crowd_link.arrive(project, token, dict(request.query_params)),
        f"crewlabel_{project.uid}_browser",
    )
    secret, refusal = request.cookies.get(secret_name), arrival.refusal
    if known := arrival.known:
        # The second is for a browser whose sign-up went through, but whose reply was lost.
        tokens = (
            request.cookies.get(cookie_name(project, Labeler, str(known.id))),
            secret and crowd_link.token_for(secret, known.name),
        )
        for own in filter(None, tokens):
            if isinstance(person := identify(project, own), Labeler) and person.id == known.id:
                return let_in(project, request, person, own)
    if request.method == "POST":
        request.app.state.signups.admit(request.client and request.client.host, lambda: is_limited(project))
        try:
            return let_in(project, request, *crowd_link.sign_up(project, token, arrival.participant, secret))
        except InputError as error:
            refusal = refusal or str(error)
    code = 404 if not arrival.is_open else 422 if request.method == "POST" else 200
    response = render(request, "welcome.html", code, arrival=arrival, refusal=refusal)
    if not secret:
        set_cookie(request, response, secret_name, secrets.token_hex(20))
    return response


@router.get(LABEL)
def label(project: Storage, request: Request, labeler: AsLabeler) -> Response:
    asked, settings = project.questions, read_settings(project)
    return render(
        request,
        "label.html",
        labeler=labeler,
        storage=f"crewlabel/{project.uid}/{labeler.id}",
        votes=labeler.votes,
        quota=settings.quota if labeler.crowd else None,
        guided=bool(settings.instructions or read_examples(project)),
        instructions=checksum(settings.instructions) if settings.instructions else "",
        questions=asked,
        edition=edition(asked),
    )
