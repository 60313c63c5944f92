"""Continuing from votes that were cast elsewhere. An import is stored whole, or not at all."""

import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.vote_tables import read_votes, unify_spellings
from crewlabel.project.folder import Project
from crewlabel.project.people import checked_name
from crewlabel.store import items, people
from crewlabel.store.importing import Ballot, store_ballots


@dataclass(frozen=True)
class Imported:
    new: int
    known: int  # were in the project already
    warnings: list[str]


def import_votes(project: Project, path: Path) -> Imported:
    """Unknown labelers are added, without a link until they are invited."""
    table, question = read_votes(path), project.questions[0]
    votes = table.votes
    labels, respelled = unify_spellings(votes["label"], list(question.classes))
    _require(path, votes["question"], ["", question.name], "questions", f"The project asks {question.name!r}.")
    _require(path, labels, list(question.classes), "labels", f"The classes are {listing(question.classes, 20)}.")
    names = [checked_name(name, "labeler") for name in votes["labeler"].unique()]
    class_numbers = {name: number for number, name in enumerate(question.classes)}

    with project.database.writing() as tx:
        labelers = {labeler.name: labeler.id for labeler in people.enrol(tx, names)}
        item_names, _ = items.names_and_keys(tx)
        remedy = f"The project's ids are like {item_names[0]!r}; `crewlabel add` adds more."
        _require(path, votes["item"], item_names, "items", remedy)
        rows = {name: row for row, name in enumerate(item_names)}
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
    if refused := [item_names[ballot.item] for ballot in outcome.refused]:
        warnings.append(f"Left out votes on {listing(refused)}: their labelers hold them, or have answered them here.")
    return Imported(outcome.stored, outcome.known, warnings)


def _require(path: Path, cells: "pd.Series[str]", known: list[str], what: str, remedy: str) -> None:
    unknown = cells[~cells.isin(known)]
    if len(unknown):
        raise InputError(
            f"In {path}, lines {listing(unknown.index.tolist())} have the unknown {what} "
            f"{listing(unknown.unique().tolist())}. {remedy} Nothing was imported."
        )
