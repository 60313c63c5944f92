"""Making and ending the tokens with which programs ask a published model, and can do nothing else."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from crewlabel.errors import InputError, NotFound
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.names import checked_name
from crewlabel.store import predict_tokens, project_row
from crewlabel.store.predict_tokens import PredictToken


@dataclass(frozen=True)
class ListedToken:
    """A predict token, without its secret. `made_by` is empty for one that was not made through a server."""

    name: str
    collects: bool
    made_by: str
    time: str


def make_token(project: ProjectStorage, name: str, maker: str, *, collects: bool) -> str:
    """Return a new token. It cannot be shown again, since only its digest is stored."""
    name = checked_name(name, "token")
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        if name in [own.name for own in predict_tokens.read_all(tx)]:
            raise InputError(f"There is a predict token {name!r} already. End that one, or choose another name.")
        return predict_tokens.issue(tx, PredictToken(name, collects, maker, time.time()))


def read_tokens(project: ProjectStorage) -> list[ListedToken]:
    """Return the tokens, oldest first."""
    with project.database.autocommit() as tx:
        return [
            ListedToken(name, collects, maker, datetime.fromtimestamp(made_at, UTC).isoformat(timespec="seconds"))
            for name, collects, maker, made_at in predict_tokens.read_all(tx)
        ]


def token_row(project: ProjectStorage, token: str) -> PredictToken | None:
    """Return what is stored of a predict token, or None if it is none."""
    with project.database.autocommit() as tx:
        return predict_tokens.identify(tx, token)


def end_token(project: ProjectStorage, name: str) -> None:
    """End the token of this name."""
    with project.database.writing() as tx:
        if name not in [own.name for own in predict_tokens.read_all(tx)]:
            raise NotFound(f"There is no predict token {name!r}. Take a name from their list.")
        predict_tokens.end(tx, name)


def end_tokens_of(project: ProjectStorage, makers: Collection[str]) -> None:
    """End the tokens that these people have made."""
    with project.database.writing() as tx:
        for own in predict_tokens.read_all(tx):
            if own.maker in makers:
                predict_tokens.end(tx, own.name)
