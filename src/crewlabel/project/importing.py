"""Continuing from tables of votes, trusted labels and audit answers. An import is stored whole, or not at all."""

import json
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.vote_tables import read_labels, read_votes, unify_spellings
from crewlabel.project.folder import Project
from crewlabel.project.people import checked_name
from crewlabel.store import decisions, items, people, questions
from crewlabel.store.database import Transaction
from crewlabel.store.importing import Ballot, store_ballots
from crewlabel.store.questions import Answer, Question


@dataclass(frozen=True)
class Imported:
    new: int
    known: int  # were in the project already
    warnings: list[str]


def import_votes(project: Project, path: Path) -> Imported:
    """Unknown labelers are added, without a link until they are invited."""
    table = read_votes(path)
    votes, respelled = _understood(path, table.votes, project.questions)
    names = [checked_name(name, "labeler") for name in votes["labeler"].unique()]
    with project.database.writing() as tx:
        labelers, rows = {person.name: person.id for person in people.enrol(tx, names)}, _known_items(tx, path, votes)
        answers: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(dict)
        counted = {}
        for item, labeler, question, ids, counts in votes[["item", "labeler", "number", "ids", "counted"]].to_numpy():
            answers[labelers[labeler], rows[item]][question] = ids
            counted[labelers[labeler], rows[item]] = counts
        ballots = [
            Ballot(*pair, sorted([question, id_] for question, ids in own.items() for id_ in ids), counted[pair])
            for pair, own in answers.items()
        ]
        outcome = store_ballots(tx, ballots, time.time())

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
    table, warnings = _understood(path, read_labels(path), project.questions)
    new = known = withdrawn = 0
    with project.database.writing() as tx:
        rows = _known_items(tx, path, table)
        for question in questions.read(tx):
            before = {item: decision.ids for item, decision in decisions.read(tx, question).items()}
            given = {rows[item]: ids for item, ids in table[table["number"] == question.id][["item", "ids"]].to_numpy()}
            overtaken = before.keys() - decisions.read_final(tx, question).keys()
            changes = {row: ids for row, ids in given.items() if ids != before.get(row, []) or row in overtaken}
            decisions.store(tx, question, changes, time.time())
            new += sum(map(bool, changes.values()))
            withdrawn += sum(not ids for ids in changes.values())
            known += sum(bool(ids) for row, ids in given.items() if row not in changes)
    if withdrawn:
        warnings.append(f"Rows with an empty label took back {withdrawn:,} of your earlier labels.")
    return Imported(new, known, warnings)


def read_audit_answers(project: Project, path: Path) -> dict[str, dict[str, Answer]]:
    """By item and question. `?` stands for "can't tell", and an item with an empty label still waits."""
    table, asked = read_labels(path), project.questions
    blank, table = table[table["label"] == ""], table[table["label"] != ""]
    if partly := blank.index[blank["item"].isin(table["item"])].tolist():
        raise InputError(
            f"In {path}, lines {listing(partly)} have no label, but their items' other questions do. "
            "Fill them in: [] stands for none of a multi-label question's classes, and ? for can't tell."
        )
    answers: dict[str, dict[str, Answer]] = {item: {} for item in table["item"]}
    unsure = (table["label"] == "?") & all("?" not in question.classes for question in asked)
    for item, number, ids in _understood(path, table[~unsure], asked)[0][["item", "number", "ids"]].to_numpy():
        answers[item][asked[number].name] = asked[number].answer(ids)
    return answers


def _understood(path: Path, table: pd.DataFrame, asked: list[Question]) -> tuple[pd.DataFrame, list[str]]:
    """The table with each row's question `number` and stored class `ids`, and warnings."""
    numbers = {question.name: question.id for question in asked} | ({"": 0} if len(asked) == 1 else {})
    remedy = f"The project asks {listing(question.name for question in asked)}; name one in a column `question`."
    _require(path, table["question"], list(numbers), "questions", remedy)
    table, warnings = table.assign(number=table["question"].map(numbers)), []
    ids: dict[object, list[int]] = {line: [] for line in table.index}
    for question in asked:
        cells = table["label"][(table["number"] == question.id) & (table["label"] != "")]
        names = cells.map(_listed).explode().dropna().astype(str) if question.multiple else cells
        names, respelled = unify_spellings(names, [*question.classes, *question.ids])
        _require(path, names, list(question.ids), "labels", f"The classes are {listing(question.classes, 20)}.")
        given: dict[object, list[str]] = {line: [] for line in cells.index}
        for line, name in names.items():
            given[line].append(name)
        ids |= {line: question.stored(own) for line, own in given.items()}
        warnings += respelled
    return table.assign(ids=pd.Series(list(ids.values()), table.index, dtype=object)), warnings


def _listed(cell: str) -> list[object]:
    """A multi-label cell is a JSON list, or one class."""
    try:
        value = json.loads(cell) if cell.startswith("[") else None
    except (ValueError, RecursionError):
        value = None
    return [str(name).strip() for name in value] if isinstance(value, list) else [cell]


def _known_items(tx: Transaction, path: Path, table: pd.DataFrame) -> dict[str, int]:
    names, _ = items.names_and_keys(tx)
    remedy = f"The project's ids are like {names[0]!r}; `crewlabel add` adds more."
    _require(path, table["item"], names, "items", remedy)
    return {name: row for row, name in enumerate(names)}


def _require(path: Path, cells: "pd.Series[str]", known: list[str], what: str, remedy: str) -> None:
    unknown = cells[~cells.isin(known)]
    if len(unknown):
        raise InputError(
            f"In {path}, lines {listing(unknown.index.unique().tolist())} have the unknown {what} "
            f"{listing(unknown.unique().tolist())}. {remedy} Nothing was imported."
        )
