"""Continuing from votes that were cast elsewhere, and from trusted labels. An import is stored whole, or not at all."""

import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.vote_tables import read_labels, read_votes, unify_spellings
from crewlabel.project.folder import Project
from crewlabel.project.people import checked_name
from crewlabel.store import decisions, items, people
from crewlabel.store.database import Transaction
from crewlabel.store.importing import Ballot, store_ballots
from crewlabel.store.settings import Question


@dataclass(frozen=True)
class Imported:
    new: int
    known: int  # were in the project already
    warnings: list[str]


def import_votes(project: Project, path: Path) -> Imported:
    """Unknown labelers are added, without a link until they are invited."""
    table, question = read_votes(path), project.questions[0]
    votes = table.votes
    labels, respelled = _known_labels(path, votes, question)
    names = [checked_name(name, "labeler") for name in votes["labeler"].unique()]
    class_numbers = {name: number for number, name in enumerate(question.classes)}

    with project.database.writing() as tx:
        labelers = {labeler.name: labeler.id for labeler in people.enrol(tx, names)}
        rows = _known_items(tx, path, votes)
        ballots = {
            (labeler, item): Ballot(labelers[labeler], rows[item], [[question.id, class_numbers[label]]], counted)
            for item, labeler, label, counted in zip(
                votes["item"], votes["labeler"], labels, votes["counted"], strict=True
            )
        }
        outcome = store_ballots(tx, list(ballots.values()), time.time())

    warnings = table.warnings + respelled
    if outcome.replaced:
        warnings.append(f"{outcome.replaced:,} of the votes replace ones that were imported before.")
    if outcome.refused:
        item_names = list(rows)
        refused = [item_names[ballot.item] for ballot in outcome.refused]
        warnings.append(f"Left out votes on {listing(refused)}: their labelers hold them, or have answered them here.")
    return Imported(outcome.stored, outcome.known, warnings)


def import_labels(project: Project, path: Path) -> Imported:
    """These become the owner's own labels. An empty one takes the owner's label back."""
    table, question = read_labels(path), project.questions[0]
    labels, warnings = _known_labels(path, table, question)
    class_numbers = {name: number for number, name in enumerate(question.classes)}
    with project.database.writing() as tx:
        rows, before = _known_items(tx, path, table), decisions.read(tx, question.id)
        given = {rows[item]: class_numbers.get(label) for item, label in zip(table["item"], labels, strict=True)}
        changes = {row: label for row, label in given.items() if label != before.get(row)}
        decisions.store(tx, question.id, changes, time.time())
    withdrawn = sum(label is None for label in changes.values())
    if withdrawn:
        warnings.append(f"Rows with an empty label took back {withdrawn:,} of your earlier labels.")
    known = sum(label is not None for row, label in given.items() if row not in changes)
    return Imported(len(changes) - withdrawn, known, warnings)


def _known_labels(path: Path, table: pd.DataFrame, question: Question) -> tuple["pd.Series[str]", list[str]]:
    labels, respelled = unify_spellings(table["label"], list(question.classes))
    _require(path, table["question"], ["", question.name], "questions", f"The project asks {question.name!r}.")
    _require(path, labels, ["", *question.classes], "labels", f"The classes are {listing(question.classes, 20)}.")
    return labels, respelled


def _known_items(tx: Transaction, path: Path, table: pd.DataFrame) -> dict[str, int]:
    names, _ = items.names_and_keys(tx)
    _require(
        path, table["item"], names, "items", f"The project's ids are like {names[0]!r}; `crewlabel add` adds more."
    )
    return {name: row for row, name in enumerate(names)}


def _require(path: Path, cells: "pd.Series[str]", known: list[str], what: str, remedy: str) -> None:
    unknown = cells[~cells.isin(known)]
    if len(unknown):
        raise InputError(
            f"In {path}, lines {listing(unknown.index.tolist())} have the unknown {what} "
            f"{listing(unknown.unique().tolist())}. {remedy} Nothing was imported."
        )
