"""Requests that other processes leave for the worker, as files in the project's folder.

They are not in the database, because asking for results is reading, and reading never changes it.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from crewlabel.formats.archives.archive import Archive
from crewlabel.formats.archives.model_files import CLASSIFIER_PARTS
from crewlabel.formats.files import replacing
from crewlabel.library.model import Model, model_parts
from crewlabel.models.arrays import Floats
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.files import FOLDER
from crewlabel.project.snapshots.labels import Labels
from crewlabel.worker.fitted import Fitted

Wanted = Literal["results", "probabilities", "models"]

_ARCHIVE = Archive({**CLASSIFIER_PARTS, "labels": Labels})
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Request:
    """A request to the worker: an empty file whose suffix says what is wanted. The reply lies beside it."""

    path: Path

    @property
    def wanted(self) -> str:
        """What the request asks for, which is one of `Wanted`."""
        return self.path.suffix[1:]

    @property
    def reply_path(self) -> Path:
        """The file in which the worker puts its reply."""
        return self.path.with_suffix(".reply")

    def read_reply(self) -> Any:
        """Return the models or the probabilities, or None if there is no reply yet."""
        if not self.reply_path.exists():
            return None
        with self.reply_path.open("rb") as file:
            header, value = _ARCHIVE.read(file, {})
        if self.wanted == "models":
            return [Model(classifier, **about) for classifier, about in zip(value, header["about"], strict=True)]
        return value

    def reply(self, project: ProjectStorage, fitted: Fitted) -> None:
        """Answer the request from a refit that began after it was made. Results come by the snapshot instead."""
        if self.wanted == "models":
            parts = [model_parts(model) for model in fitted.models(project.setup)]
            self._write([about for _, about in parts], tuple(classifier for classifier, _ in parts))
        elif self.wanted == "probabilities":
            self._write([], probabilities_of(fitted))
        self.path.unlink(missing_ok=True)

    def _write(self, about: list[dict[str, Any]], value: object) -> None:
        with replacing(self.reply_path) as file:
            _ARCHIVE.write(file, {"about": about}, value)


def probabilities_of(fitted: Fitted) -> tuple[tuple[Labels, ...], tuple[Floats, ...]]:
    """Return each question's labels, and its probabilities."""
    return fitted.results.labels, tuple(map(fitted.probabilities, fitted.state.questions))


@contextmanager
def requesting(project: ProjectStorage, wanted: Wanted) -> Iterator[Request]:
    """Leave a request for the worker, and take it and its reply away when the block ends."""
    _folder(project).mkdir(parents=True, exist_ok=True)
    request = Request(_folder(project) / f"{secrets.token_hex(8)}.{wanted}")
    try:
        with replacing(request.path):
            pass
        yield request
    finally:
        request.path.unlink(missing_ok=True)
        request.reply_path.unlink(missing_ok=True)


def pending(project: ProjectStorage) -> list[Request]:
    """Return the requests that wait for a reply, and delete what killed processes have left behind."""
    found = []
    for path in _folder(project).glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                path.unlink()
            elif path.suffix[1:] in get_args(Wanted):
                found.append(Request(path))
    return found


def _folder(project: ProjectStorage) -> Path:
    return project.folder / FOLDER / "requests"
