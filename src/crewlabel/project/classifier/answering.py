"""Answering requests from the published versions, which stay loaded."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from pydantic import JsonValue

from crewlabel.errors import InputError
from crewlabel.items.encoding import encode_contents, kept_encoder, kind_for
from crewlabel.library.model import Model, model_from_bytes
from crewlabel.models.arrays import Floats, side_by_side
from crewlabel.project.classifier import versions
from crewlabel.project.classifier.sent_items import SentItem, sent_item
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store.model_versions import StoredVersion

MOST_ITEMS = 1000  # of one request
_LOADED = 3  # versions of one project: the live one, and those that callers still name
_STEP_ITEMS, _STEP_BYTES = 32, 16_000  # a step ends at either


@dataclass
class Prediction:
    """The answer to one question about the `item` at this place in the request.

    `label` is None where the model abstains. `joins_as` is the id under which the item joins the project, if it does.
    """

    item: int
    question: str
    label: str | list[str] | None
    confidence: float
    joins_as: str | None = None


@dataclass
class Predictions:
    """What a `version` says, item by item and question by question, so as to keep the `accuracy` if there is one."""

    version: int
    accuracy: float | None
    predictions: list[Prediction]
    warnings: list[str]


class Answerer:
    """A project's published versions at work. It writes nothing, and computes on its caller's thread alone."""

    def __init__(self, project: ProjectStorage) -> None:
        self._loaded = lru_cache(_LOADED)(partial(_load, project))

    def steps(
        self, values: Sequence[JsonValue], version: StoredVersion, accuracy: float | None
    ) -> Generator[None, None, tuple[Predictions, dict[int, SentItem]]]:
        """Answer a request, and yield after each few items, so that a large one can let others by.

        Return the answers, and by their places the items on which the model has abstained. The default `accuracy`
        is the one that the version was published with.
        """
        if len(values) > MOST_ITEMS:
            raise InputError(f"These are {len(values):,} items, and the limit is {MOST_ITEMS:,}. Send them in parts.")
        model, accuracy = self._loaded(version.number), accuracy or version.accuracy
        reply = Predictions(version.number, accuracy, [], model.check_accuracy(accuracy) if accuracy else [])
        sent = _read(values, model)
        for places in _in_steps(sent):
            if places.start:
                yield
            said = model.predictions(_features(model, sent, places), accuracy)
            columns = [(own.model.question, own.answers().tolist(), own.confidence.tolist()) for own in said]
            reply.predictions += [
                Prediction(place, question, labels[row], confidence[row])
                for row, place in enumerate(places)
                for question, labels, confidence in columns
            ]
        return reply, {own.item: sent[own.item] for own in reply.predictions if own.label is None}


def _load(project: ProjectStorage, number: int) -> Model:
    return model_from_bytes(versions.file_of_version(project, number))


def _read(values: Sequence[JsonValue], model: Model) -> list[SentItem]:
    kind, sent = kind_for(model.spec) if model.spec else None, []
    for place, value in enumerate(values):
        try:
            sent.append(sent_item(value, model, kind))
        except InputError as error:
            raise _refusal(place, str(error)) from None
    return sent


def _refusal(place: int, cause: str) -> InputError:
    return InputError(f"Item {place} (counted from 0) cannot be read. {cause}", code="unreadable_item", item=place)


def _in_steps(sent: Sequence[SentItem]) -> Iterator[range]:
    first, size = 0, 0
    for end, own in enumerate(sent, 1):
        size += own.size
        if size >= _STEP_BYTES or end in (first + _STEP_ITEMS, len(sent)):
            yield range(first, end)
            first, size = end, 0


def _features(model: Model, sent: Sequence[SentItem], places: range) -> Floats:
    """Return the features of the items at these places. The encoders get files as bytes, and so open none."""
    some = sent[places.start : places.stop]
    if model.spec is None:
        return np.array([own.features for own in some])
    contents = [list(own.files) or own.item.as_seen(model.shown_columns).content for own in some]
    parts = []
    for part in model.spec.parts:
        vectors, failures = encode_contents(part, kept_encoder(part, 1), contents)
        for row, reason in failures.items():
            raise _refusal(places[row], f"{reason[0].upper()}{reason[1:]}.")
        parts.append(vectors)
    return side_by_side(parts)
