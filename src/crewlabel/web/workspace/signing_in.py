"""The routes and pages for signing in and out, and for one's own account."""

import re

from fastapi import Request, Response

from crewlabel.operations.fields import RequestModel
from crewlabel.web.cookies import session_cookie, set_cookie, signed_in
from crewlabel.web.rendering import render
from crewlabel.web.served import urls_of
from crewlabel.web.workspace.access import SignedIn, ThisWorkspace, routers
from crewlabel.workspace import passwords, signing_in
from crewlabel.workspace.accounts import read_accounts
from crewlabel.workspace.storage import Workspace

router, pages = routers()


class Credentials(RequestModel):
    """A name and a password."""

    name: str
    password: str


class LinkUse(Credentials):
    """The token of a link, with the password to set. The name counts only if the link makes an account."""

    token: str


class Token(RequestModel):
    """The token of a link."""

    token: str


class PasswordChange(RequestModel):
    """The present password and the new one."""

    old: str = ""
    new: str


def keep_session(workspace: Workspace, request: Request, response: Response, token: str) -> None:
    """Store a session's token in the browser."""
    set_cookie(request, response, session_cookie(workspace), token, signing_in.SESSION_SECONDS)


def own_address(request: Request, wanted: str) -> str:
    """Return the address to go to after signing in, if it is one of this workspace's, and otherwise its home."""
    home = urls_of(request).workspace()
    return wanted.removesuffix("?") if re.fullmatch(re.escape(home) + r"[A-Za-z][!-\[\]-~]*", wanted) else home


def _client(request: Request) -> str:
    return request.client.host if request.client else ""


@pages.get("/sign-in")
def sign_in_page(workspace: ThisWorkspace, request: Request, then: str = "") -> Response:
    """Show the form for signing in."""
    context = {"then": own_address(request, then), "is_empty": not read_accounts(workspace)}
    return render(request, "workspace/sign_in.html", sso=request.app.state.sso is not None, **context)


@router.post("/sign-in", status_code=204)
def sign_in(workspace: ThisWorkspace, request: Request, response: Response, body: Credentials) -> None:
    """Sign in by password."""
    keep_session(
        workspace, request, response, signing_in.sign_in(workspace, body.name, body.password, _client(request))
    )


@router.post("/sign-out", status_code=204)
def sign_out(workspace: ThisWorkspace, request: Request, response: Response) -> None:
    """End this browser's session."""
    signing_in.sign_out(workspace, request.cookies.get(session_cookie(workspace), ""))
    set_cookie(request, response, session_cookie(workspace), "", 0)


@pages.get("/welcome/{token}")
def welcome_page(workspace: ThisWorkspace, request: Request, token: str) -> Response:
    """Show the form on which the holder of a link chooses their password, or takes the role that it gives."""
    context = {"token": token, "shortest": passwords.SHORTEST, "sso": request.app.state.sso is not None}
    if offer := signing_in.offer_of(workspace, token):
        return render(request, "workspace/offer.html", offer=offer, account=signed_in(workspace, request), **context)
    return render(request, "workspace/welcome.html", invited=signing_in.link_holder(workspace, token), **context)


@router.post("/accept", status_code=204)
def accept_offer(workspace: ThisWorkspace, account: SignedIn, body: Token) -> None:
    """Take the role that a link gives, with the account that is signed in."""
    signing_in.accept_offer(workspace, body.token, account)


@router.post("/welcome", status_code=204)
def use_link(workspace: ThisWorkspace, request: Request, response: Response, body: LinkUse) -> None:
    """Set a password by a link, and sign in."""
    keep_session(workspace, request, response, signing_in.use_link(workspace, body.token, body.name, body.password))


@pages.get("/account")
def account_page(request: Request, account: SignedIn) -> Response:
    """Show the signed-in person's own account."""
    sso = request.app.state.sso is not None
    return render(request, "workspace/account.html", account=account, sso=sso, shortest=passwords.SHORTEST)


@router.post("/password", status_code=204)
def change_password(
    workspace: ThisWorkspace, request: Request, response: Response, account: SignedIn, body: PasswordChange
) -> None:
    """Change one's own password. Other browsers are signed out."""
    token = signing_in.change_password(workspace, account, body.old, body.new, _client(request))
    keep_session(workspace, request, response, token)
