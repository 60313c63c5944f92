"""Publishing versions of the classifier, and choosing the one that answers."""

import time
from collections.abc import Sequence

from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError, NotFound, listing
from crewlabel.library.model import Model, model_bytes
from crewlabel.library.promises import why_no_promise
from crewlabel.project.exchange.exporting import complete_model
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.frozen_labels import freeze
from crewlabel.store import events, model_versions, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.model_versions import StoredVersion

KEPT = 10  # of the newest versions. Each takes megabytes, in the database and in every backup.
_MOST_MEGABYTES = 250  # on SQLite, votes wait while a version is written


def to_publish(project: ProjectStorage, models: Sequence[Model], accuracy: float | None) -> Model:
    """Return the questions' classifiers as one model, or refuse them if they cannot keep this accuracy."""
    model = complete_model(project, models)
    for own in model.parts:
        if accuracy is not None and (why := why_no_promise(own.held_out, own.question, accuracy)):
            more = own.promise(accuracy).more_needed
            raise InputError(why, code="no_promise", question=own.question, more_needed=more)
    return model


def publish(project: ProjectStorage, model: Model, held_out: Sequence[Labels], accuracy: float | None) -> int:
    """Store a model as the next version, make that live, and return its number.

    `held_out` has each question's cross-validated labels of the items that trained it. Old versions are deleted, but
    never the one that was live until now.
    """
    files = model_bytes(model), freeze(held_out)
    if (megabytes := len(files[0]) / 1e6) > _MOST_MEGABYTES:
        raise InputError(
            f"The classifier has {megabytes:,.0f} MB, and a version may have {_MOST_MEGABYTES}. "
            "Export it instead, or use the strategy pooled, whose classifier does not grow with the pool."
        )
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        earlier = model_versions.read_all(tx)
        version = StoredVersion(earlier[-1].number + 1 if earlier else 1, time.time(), accuracy, live=False)
        model_versions.add(tx, version, *files)
        for old in earlier[: 1 - KEPT]:
            if not old.live:
                model_versions.erase(tx, old.number)
        _make_live(tx, version, earlier)
    return version.number


def use_version(project: ProjectStorage, number: int) -> None:
    """Make a version the one that answers the requests that name none."""
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        versions = model_versions.read_all(tx)
        if not (version := chosen(versions, number)).live:
            _make_live(tx, version, versions)


def _make_live(tx: Transaction, version: StoredVersion, before: Sequence[StoredVersion]) -> None:
    model_versions.set_live(tx, version.number)
    previous = next((own.number for own in before if own.live), None)
    events.record(tx, "model.published", version=version.number, accuracy=version.accuracy, previous=previous)


def chosen(versions: Sequence[StoredVersion], number: int | None) -> StoredVersion:
    """Return the version with this number, or else the live one. Raise NotFound if there is none."""
    if not versions:
        raise NotFound("No version of the classifier is published.", code="no_version")
    for own in versions:
        if own.live if number is None else own.number == number:
            return own
    numbers = [own.number for own in versions]
    raise NotFound(f"There is no version {number}. Choose from {listing(numbers, len(numbers))}.")


def file_of_version(project: ProjectStorage, number: int | None) -> bytes:
    """Return the model file of the version with this number, or else of the live one."""
    with project.database.reading() as tx:
        return model_versions.file_of(tx, chosen(model_versions.read_all(tx), number).number, "model")
