"""Signing in through a provider of OpenID Connect, which whoever starts the server has declared."""

import logging
from dataclasses import dataclass, field
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from crewlabel.errors import InputError, NotFound
from crewlabel.operations.fields import RequestModel
from crewlabel.web.cookies import signed_in
from crewlabel.web.workspace.access import ThisWorkspace, routers
from crewlabel.web.workspace.signing_in import keep_session, own_address
from crewlabel.workspace.signing_in import Identity, sign_in_as

router, pages = routers()

CALLBACK = "sso/callback"
_log = logging.getLogger("crewlabel.web")


@dataclass(frozen=True)
class Provider:
    """A provider of OpenID Connect, and what this server is registered as there."""

    issuer: str
    client_id: str
    client_secret: str | None = field(repr=False)

    def client(self) -> Any:
        """Return Authlib's client for this provider."""
        from authlib.integrations.starlette_client import OAuth

        return OAuth().register(
            "sso",
            client_id=self.client_id,
            client_secret=self.client_secret,
            server_metadata_url=f"{self.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256"},
        )


class Start(RequestModel):
    """Where to go afterwards, and the account to connect: that of a link's `token`, or the signed-in one."""

    then: str = ""
    token: str | None = None
    connect: bool = False


class Link(BaseModel):
    """The provider's page."""

    link: str


@router.post("/sso")
async def start(workspace: ThisWorkspace, request: Request, body: Start) -> Link:
    """Begin a single sign-on, and return the provider's page to go to."""
    client, links = _client(request), await run_in_threadpool(workspace.links)
    try:
        redirect = await client.authorize_redirect(request, links.workspace(CALLBACK))
    except Exception as error:  # Authlib passes on whatever its HTTP client and parsers raise
        raise _failure(error) from None
    request.session["start"] = body.model_dump()
    return Link(link=redirect.headers["Location"])


@pages.get(f"/{CALLBACK}")
async def callback(workspace: ThisWorkspace, request: Request) -> Response:
    """Finish a single sign-on, when the provider sends the browser back."""
    client = _client(request)
    try:
        tokens = await client.authorize_access_token(request)
        claims = tokens["userinfo"]  # those of the ID token, whose signature, issuer, audience and nonce are checked
    except Exception as error:
        raise _failure(error) from None
    started = Start(**request.session.pop("start", {}))
    name = claims.get("email") or claims.get("preferred_username") or claims["sub"]
    is_verified = bool(claims.get("email")) and claims.get("email_verified") is True
    identity = Identity(claims["iss"], claims["sub"], str(name), is_verified)
    present = await run_in_threadpool(signed_in, workspace, request) if started.connect else None
    token = await run_in_threadpool(sign_in_as, workspace, identity, started.token, present)
    response = RedirectResponse(own_address(request, started.then), 303)
    keep_session(workspace, request, response, token)
    return response


def _client(request: Request) -> Any:
    if request.app.state.sso is None:
        raise NotFound("This server has no single sign-on. Sign in with your password.")
    return request.app.state.sso


def _failure(error: Exception) -> InputError:
    _log.warning("Single sign-on failed: %r", error)
    return InputError("The single sign-on did not go through. Try again; if it stays so, the server's log says why.")
