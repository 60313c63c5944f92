"""Importing tables of votes, trusted labels and audit answers. An import is stored whole, or not at all."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, Unconfirmed, listing
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions, TableSource, path_of
from crewlabel.formats.votes.spelling import spellings
from crewlabel.formats.votes.vote_tables import Rows, read_labels, read_votes, require
from crewlabel.models.votes import Choice
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.names import checked_name
from crewlabel.questions import Answer
from crewlabel.remedies import remedy
from crewlabel.store import decisions, imports, items, people, project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.imported_votes import ImportedVote, store_imported
from crewlabel.store.imports import OWNER, Change
from crewlabel.store.questions import Question

_VOTE_COLUMNS = ("labeler", "item", "number", "ids", "counted", "time")
_NOTHING_IMPORTED = "Nothing was imported."


@dataclass(frozen=True)
class Imported:
    """The outcome of an import: how many votes or labels were new, and how many known."""

    new: int
    known: int  # were in the project already
    warnings: list[str]
    number: int | None  # by which it can be undone; None if it changed nothing


def import_votes(
    project: ProjectStorage, tables: Sequence[TableSource], reading: ReadOptions = DEFAULT_OPTIONS
) -> Imported:
    """Store tables of votes as one import. Unknown labelers are added, without a link."""
    with project.database.reading() as tx:
        texts = {item.name: item.text for item in items.read_all(tx)}
        asked = questions.read(tx)
    rows = {item: row for row, item in enumerate(texts)}
    parts, warnings = [], []
    for table in tables:
        read = read_votes(table, reading, texts, {question.name: question.classes for question in asked})
        part, notes = _with_stored_ids(path_of(table), read, asked)
        _require_items(path_of(table), part, rows)
        if read.had_repeats and any(question.kind.judges_each_class for question in asked):
            notes.append("A multi-label answer needs all its classes in one cell, as a|b. Importing again corrects it.")
        parts.append(part)
        warnings += notes
    votes = _join_keeping_last(parts, ["item", "labeler", "number"], warnings)
    if paused := votes["labeler"][votes["paused"]].unique().tolist():
        warnings.append(f"The file marks {listing(paused)} as paused. To set their votes aside here too, pause them.")
    names = [checked_name(each, "labeler") for each in votes["labeler"].unique()]
    with project.database.writing(slow=True) as tx:
        labelers = {person.name: person.id for person in people.enrol(tx, names)}
        now = time.time()
        imported: dict[tuple[int, int], ImportedVote] = {}
        votes = votes.assign(
            labeler=votes["labeler"].map(labelers), item=votes["item"].map(rows), time=votes["time"].fillna(now)
        )
        for labeler, item, question, ids, counted, cast_at in zip(
            *(votes[name].tolist() for name in _VOTE_COLUMNS), strict=True
        ):
            earlier = imported[labeler, item].answers if (labeler, item) in imported else []
            answers = sorted(earlier + [[question, id_] for id_ in ids])
            imported[labeler, item] = ImportedVote(labeler, item, answers, counted, cast_at)
        outcome = store_imported(tx, list(imported.values()), now)
        number = _record(tx, _name_of(tables), outcome.stored, outcome.changes, now, trusted=False)

    if outcome.replaced:
        warnings.append(f"{outcome.replaced:,} of the votes replace ones that were imported before.")
    if outcome.refused:
        item_names = list(rows)
        refused = [item_names[vote.item] for vote in outcome.refused]
        warnings.append(f"Left out votes on {listing(refused)}: their labelers hold them, or have answered them here.")
    return Imported(outcome.stored, outcome.known, warnings, number)


def import_labels(
    project: ProjectStorage,
    tables: Sequence[TableSource],
    reading: ReadOptions = DEFAULT_OPTIONS,
    *,
    confirmed: bool = False,
) -> Imported:
    """Store tables as the owner's own labels. An empty label takes the owner's label back.

    A table that names several labelers looks like votes, and raises Unconfirmed unless it is `confirmed`.
    """
    with project.database.reading() as tx:
        asked = questions.read(tx)
        rows = {item: row for row, item in enumerate(items.names_and_keys(tx)[0])}
    parts, warnings, labelers = [], [], set[str]()
    for source in tables:
        read = read_labels(source, reading, [question.name for question in asked])
        part, notes = _with_stored_ids(path_of(source), read, asked)
        _require_items(path_of(source), part, rows)
        parts.append(part)
        warnings += notes
        labelers.update(read.labelers)
    table = _join_keeping_last(parts, ["item", "number"], warnings)
    if len(labelers) > 1 and not confirmed:
        raise Unconfirmed(
            f"The table holds the answers of {listing(sorted(labelers))}, so it looks like votes. "
            "Make them your own, final labels all the same?",
            code="votes_as_labels",
            labelers=sorted(labelers),
        )
    if guesses := (table["source"].isin(["model", "crowd"]) & (table["label"] != "")).sum():
        warnings.append(
            f"By the column `source`, {guesses:,} of these labels were the model's or the crowd's. They are now final, "
            "and no audit samples them. To take back those that you did not check, import them with an empty label."
        )
    changes: list[Change] = []
    known = 0
    with project.database.writing(slow=True) as tx:
        project_row.advance(tx)
        now = time.time()
        for question in questions.read(tx):
            given = {rows[item]: ids for item, ids in table[table["number"] == question.id][["item", "ids"]].to_numpy()}
            own = _label_changes(tx, question, given)
            decisions.store(tx, question, {change.item: change.after for change in own}, now, Choice.UNKNOWN)
            n_given = sum(1 for ids in given.values() if ids)
            n_changed = sum(1 for change in own if change.after)
            known += n_given - n_changed
            changes += own
        number = _record(tx, _name_of(tables), len(changes), changes, now, trusted=True)
    if withdrawn := sum(not change.after for change in changes):
        warnings.append(f"Rows with an empty label took back {withdrawn:,} of your earlier labels.")
    return Imported(len(changes) - withdrawn, known, warnings, number)


def _label_changes(tx: Transaction, question: Question, given: dict[int, list[int]]) -> list[Change]:
    """Return a change for each of the `given` labels that differs from the owner's, or makes one final again."""
    earlier = decisions.read(tx, question)
    final = decisions.read_final(tx, question)
    examples = decisions.read_examples(tx)
    changes = []
    for item, ids in given.items():
        old = earlier.get(item)
        if old and (ids != old.ids or item not in final):
            shown = [each.label for each in examples if (each.item, each.question) == (item, question.id)]
            changes.append(Change(OWNER, item, question.id, old._asdict() | {"examples": shown}, ids))
        elif ids and not old:
            changes.append(Change(OWNER, item, question.id, None, ids))
    return changes


def _record(tx: Transaction, name: str, count: int, changes: list[Change], now: float, *, trusted: bool) -> int | None:
    """Add an import to the log and return its number, or return None if it changed nothing."""
    name = "".join(filter(str.isprintable, name))[:200]
    return imports.record(tx, name, count, changes, now, trusted=trusted) if changes else None


def read_audit_answers(project: ProjectStorage, path: Path) -> dict[str, dict[str, Answer]]:
    """Return the audit answers in a table, by item and question.

    `?` stands for "can't tell". An item with an empty label is left out, and so still waits for its answer.
    """
    table = read_labels(path).table
    asked = project.questions
    blank, table = table[table["label"] == ""], table[table["label"] != ""]
    if partly := blank["line"][blank["item"].isin(table["item"])].tolist():
        raise InputError(
            f"In {path}, lines {listing(partly)} have no label, but their items' other questions do. "
            "Fill them in: [] stands for none of a multi-label question's classes, and ? for can't tell."
        )
    answers: dict[str, dict[str, Answer]] = {item: {} for item in table["item"]}
    unsure = (table["label"] == "?") & all("?" not in question.classes for question in asked)
    sure, _ = _with_stored_ids(path, Rows(table[~unsure], []), asked)
    for item, number, ids in sure[["item", "number", "ids"]].to_numpy():
        answers[item][asked[number].name] = asked[number].answer(ids)
    return answers


def _with_stored_ids(path: Path, rows: Rows, asked: list[Question]) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with each row's question `number` and stored class `ids`, and the warnings so far."""
    table = rows.table
    warnings = list(rows.warnings)
    numbers = {question.name: question.id for question in asked}
    if len(asked) == 1:  # a project's only question needs no name
        numbers[""] = 0
    advice = (
        f"The project asks {listing(question.name for question in asked)}; name one in a column `question`, "
        "or name each column of answers after its question."
    )
    require(path, table, "question", numbers, "questions", f"{advice} {_NOTHING_IMPORTED}")
    table = table.assign(number=table["question"].map(numbers))
    ids: list[dict[str, list[int]]] = []  # per question, by cell
    for question in asked:
        own = table[(table["number"] == question.id) & (table["label"] != "")]
        names = {cell: question.kind.classes_in_cell(cell, question.ids) for cell in own["label"].unique().tolist()}
        spelled, respelled = spellings(
            list({name: None for each in names.values() for name in each}), [*question.classes, *question.ids]
        )
        known = [cell for cell, each in names.items() if all(spelled[name] in question.ids for name in each)]
        require(
            path,
            own,
            "label",
            set(known),
            "labels",
            f"The classes are {listing(question.classes, 20)}. {_NOTHING_IMPORTED}",
        )
        ids.append({cell: question.stored([spelled[name] for name in each]) for cell, each in names.items()} | {"": []})
        warnings += respelled
    pairs = zip(table["number"].tolist(), table["label"].tolist(), strict=True)
    column = pd.Series([ids[number][cell] for number, cell in pairs], table.index, dtype=object)
    return table.assign(ids=column), warnings


def _require_items(path: Path, table: pd.DataFrame, known: Collection[str]) -> None:
    advice = f"The project's ids are like {next(iter(known))!r}. {remedy('add_items')} {_NOTHING_IMPORTED}"
    require(path, table, "item", known, "items", advice)


def _join_keeping_last(parts: list[pd.DataFrame], key: list[str], warnings: list[str]) -> pd.DataFrame:
    """Join the tables of one import. Of rows with the same key, that of the last table stands."""
    joined = pd.concat(parts, ignore_index=True)
    repeated = joined.duplicated(key, keep="last")
    if count := repeated.sum():
        warnings.append(f"{count:,} of the rows give way to a row of a later table.")
    return joined[~repeated]


def _name_of(tables: Sequence[TableSource]) -> str:
    return ", ".join(path_of(table).name for table in tables)
