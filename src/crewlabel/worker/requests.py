"""Requests that other processes leave for the worker, as notices. Asking changes none of the project's data."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, get_args

from crewlabel.formats.archives.archive import Archive
from crewlabel.formats.archives.model_files import CLASSIFIER_PARTS
from crewlabel.library.model import Model, model_parts
from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.sharing.files import SharedFiles, content_of
from crewlabel.project.snapshots.files import FOLDER, RESULT_PARTS
from crewlabel.worker.fitted import Fitted, Trained

Wanted = Literal["results", "probabilities", "models", "trained"]
_OF_MODELS = ("models", "trained")

_ARCHIVE = Archive({**CLASSIFIER_PARTS, **RESULT_PARTS, "held_out_answers": HeldOutAnswers})
_FOLDER = f"{FOLDER}/requests"
_ABANDONED_SECONDS = 3600  # far longer than any caller waits


@dataclass(frozen=True)
class Request:
    """A request to the worker: an empty notice whose suffix says what is wanted. It goes once the reply is there."""

    project: ProjectStorage
    name: str

    @property
    def wanted(self) -> str:
        """What the request asks for, which is one of `Wanted`."""
        return self.name.rpartition(".")[2]

    @property
    def reply_name(self) -> str:
        """The file in which the worker puts its reply."""
        return f"{self.name.rpartition('.')[0]}.reply"

    def read_reply(self) -> Any:
        """Return what was asked for, or None if there is no reply yet."""
        if self._is_waiting():
            return None
        try:
            with self.project.files.open(self.reply_name) as file:
                header, value = _ARCHIVE.read(file, {})
        except FileNotFoundError:
            return None
        if self.wanted in _OF_MODELS:
            parts = zip(value, header["about"], strict=True)
            return [Trained(Model(own, **about, held_out=scored), labels) for (own, scored, labels), about in parts]
        return value

    def reply(self, fitted: Fitted) -> None:
        """Answer the request from a refit that began after it was made."""
        if self._is_waiting():
            value, about = outcome_of(self.wanted, fitted, self.project), []
            if self.wanted in _OF_MODELS:
                about = [model_parts(model)[1] for model, _ in value]
                value = tuple((model_parts(model)[0], model.held_out, labels) for model, labels in value)
            with self.project.files.writing(self.reply_name) as file:
                _ARCHIVE.write(file, {"about": about}, value)
        if not self._is_waiting():
            self.project.files.delete(self.reply_name)
        self.project.notices.delete(self.name)
        _without_abandoned(self.project.files)

    def _is_waiting(self) -> bool:
        return content_of(self.project.notices, self.name) is not None


def outcome_of(wanted: str, fitted: Fitted, project: ProjectStorage) -> Any:
    """Return what is wanted of a refit."""
    if wanted in _OF_MODELS:
        return fitted.trained(project, every_item=wanted == "trained")
    if wanted == "probabilities":
        return fitted.results.labels, tuple(fitted.fit.all_probabilities())
    return fitted.results  # the snapshot has them too, but an update may replace it at any moment


@contextmanager
def requesting(project: ProjectStorage, wanted: Wanted) -> Iterator[Request]:
    """Leave a request for the worker, and take it and its reply away when the block ends."""
    request = Request(project, f"{_FOLDER}/{secrets.token_hex(8)}.{wanted}")
    try:
        with project.notices.writing(request.name):
            pass
        yield request
    finally:
        project.notices.delete(request.name)
        project.files.delete(request.reply_name)


def pending(project: ProjectStorage) -> list[Request]:
    """Return the requests that wait for a reply."""
    found = [Request(project, name) for name in _without_abandoned(project.notices)]
    return [request for request in found if request.wanted in get_args(Wanted)]


def _without_abandoned(files: SharedFiles) -> list[str]:
    """Delete the requests and replies that killed processes have left behind, and return the others' names."""
    found = []
    for name, written_at in files.listing(_FOLDER).items():
        if written_at < time.time() - _ABANDONED_SECONDS:
            files.delete(f"{_FOLDER}/{name}")
        else:
            found.append(f"{_FOLDER}/{name}")
    return found
