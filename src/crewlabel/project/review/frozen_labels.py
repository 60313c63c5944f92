"""The labels as an audit froze them."""

import io
from collections.abc import Sequence
from dataclasses import replace

from crewlabel.engine.labels import Labels
from crewlabel.errors import NotFound
from crewlabel.formats.archives.archive import Archive
from crewlabel.store import audits, questions
from crewlabel.store.engine.database import Transaction

_ARCHIVE = Archive({"labels": Labels})
_HEADER = {"format": 1}


def freeze(labels: Sequence[Labels]) -> bytes:
    """Return each question's labels in the form in which an audit stores them."""
    _ARCHIVE.write(frozen := io.BytesIO(), _HEADER, tuple(labels), compressed=True)
    return frozen.getvalue()


def thawed(frozen: bytes) -> tuple[Labels, ...]:
    """Return the labels that `freeze` was given."""
    labels: tuple[Labels, ...] = _ARCHIVE.read(io.BytesIO(frozen), _HEADER)[1]
    return labels


def frozen_labels(tx: Transaction, number: int) -> tuple[Labels, ...]:
    """Return the labels of the questions that an audit began with, or raise NotFound if there is no such audit."""
    count = len(audits.read_all(tx))
    if not 0 < number <= count:
        raise NotFound(f"There is no audit {number}; the project has {count}.", code="unknown_audit")
    labels = thawed(audits.frozen(tx, number))
    return tuple(replace(own, kind=asked.kind.name) for own, asked in zip(labels, questions.read(tx), strict=False))
