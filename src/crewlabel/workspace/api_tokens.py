"""The API tokens with which programs act as one of a project's owners."""

import time

from crewlabel.errors import InputError, NotFound
from crewlabel.project.settings.names import checked_name
from crewlabel.store.workspace import accounts, projects
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.projects import ApiToken
from crewlabel.workspace.members import Viewer, viewer_of
from crewlabel.workspace.storage import Workspace, log

# The provider does not tell us when it removes somebody. They just never sign on again.
DAYS_AFTER_SIGN_ON = 7


def token_viewer(workspace: Workspace, project: str, token: str) -> Viewer | None:
    """Return whom an API token acts for, or None if it is unknown, or they are no owner any more."""
    with workspace.database.autocommit() as tx:
        found = projects.api_token_holder(tx, project, token)
    if found is None or (viewer := viewer_of(workspace, project, found[1])) is None or viewer.role != "owner":
        return None
    return Viewer("owner", f"{viewer.name}, by the token {found[0]}", viewer.account, by_token=True)


def awaits_sign_on(account: Account) -> bool:
    """Return whether an account's tokens are refused until its person uses single sign-on again."""
    return account.rests_on_provider and (account.signed_on_at or 0) < time.time() - DAYS_AFTER_SIGN_ON * 86400


def maker_awaits_sign_on(workspace: Workspace, maker: str) -> bool:
    """Return whether there is an account of this name whose tokens are refused until it uses single sign-on again."""
    with workspace.database.autocommit() as tx:
        account = accounts.named(tx, maker)
    return account is not None and awaits_sign_on(account)


def read_api_tokens(workspace: Workspace, project: str) -> list[ApiToken]:
    """Return a project's API tokens, oldest first."""
    with workspace.database.reading() as tx:
        return projects.read_api_tokens(tx, project)


def make_api_token(workspace: Workspace, project: str, account: Account, title: str) -> str:
    """Return a new token with which a program acts as this owner, in this project alone."""
    title = checked_name(title, "token")
    with workspace.changing() as tx:
        if title in [token.title for token in projects.read_api_tokens(tx, project)]:
            raise InputError(f"There is a token {title!r} already. End that one, or choose another name.")
        log(tx, account.name, project, f"Made the API token {title}")
        return projects.issue_api_token(tx, project, account.id, title, time.time())


def end_api_token(workspace: Workspace, actor: str, project: str, title: str) -> None:
    """End one of a project's API tokens."""
    with workspace.changing() as tx:
        token = next((token for token in projects.read_api_tokens(tx, project) if token.title == title), None)
        if token is None:
            raise NotFound(f"The project has no token {title!r}. Take a name from their list.")
        projects.end_api_token(tx, token.id)
        log(tx, actor, project, f"Ended the API token {title}")
