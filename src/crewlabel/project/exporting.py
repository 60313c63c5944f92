"""A project's labels, votes, labelers and pay as tables. Each reflects every stored vote."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from crewlabel.errors import InputError
from crewlabel.formats.handover import Labelled
from crewlabel.formats.output import utc
from crewlabel.models.arrays import Floats
from crewlabel.project.answers import question_named
from crewlabel.project.auditing import frozen_labels
from crewlabel.project.folder import Project
from crewlabel.project.labels import Labels, class_probabilities
from crewlabel.project.refitting import Refitter
from crewlabel.project.results import ESTIMATES
from crewlabel.project.rules import Rules
from crewlabel.project.state import read_state
from crewlabel.store import items, people, settings, votes
from crewlabel.tables import labels_table, with_probabilities


def labels(project: Project) -> pd.DataFrame:
    return _labels_table(project, Refitter(project).current().labels)


def labels_with_probabilities(project: Project) -> pd.DataFrame:
    """From a refit, since a snapshot keeps only each label's own probability."""
    state, panel = Refitter(project).settle(read_state(project))
    reviews, found, chances = iter(panel.reviews if panel else []), [], []
    for question, aspects in zip(state.questions, state.aspects, strict=True):
        own = list(islice(reviews, len(aspects)))
        found.append(Labels.of(state, question, own))
        chances.append(class_probabilities(state, question, own))
    return _labels_table(project, found, chances)


def labelled_items(project: Project, question: str | None, audit: int | None) -> list[Labelled]:
    table = table_of(project, "labels", question, audit)
    with project.database.reading() as tx:
        stored = {item.name: item for item in items.read_all(tx)}
    found: dict[str, Labelled] = {}
    for name, asked, label, confidence in table[["item", "question", "label", "confidence"]].to_numpy().tolist():
        item = found.setdefault(name, Labelled(name, stored[name].kind, stored[name].content, {}, {}))
        item.labels[asked], item.confidence[asked] = label, confidence
    return list(found.values())


def audited_labels(project: Project, number: int) -> pd.DataFrame:
    """As they were when that audit began."""
    with project.database.reading() as tx:
        frozen = frozen_labels(tx, number)
    return _labels_table(project, frozen)


def live_votes(project: Project) -> pd.DataFrame:
    with project.database.reading() as tx:
        table = pd.DataFrame(votes.named(tx), columns=list(votes.NamedVote._fields))
    table["time"] = pd.to_datetime(table["time"], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return table


def labelers(project: Project) -> pd.DataFrame:
    table = pd.DataFrame(Refitter(project).current().estimates, columns=ESTIMATES)
    with project.database.reading() as tx:
        crowd, counts = people.read_all(tx)[: len(table)], votes.count_by_labeler(tx)
    table.insert(0, "labeler", [person.name for person in crowd])
    table.insert(1, "votes", [counts.get(person.id, 0) for person in crowd])
    table.insert(3, "status", [person.status for person in crowd])
    return table


def pay(project: Project) -> pd.DataFrame:
    """Everybody who has cast a vote here, paused or not, and everybody who came by the open link."""
    with project.database.reading() as tx:
        rules, work, crowd = Rules(**settings.read(tx).rules), votes.work_by_labeler(tx), people.read_all(tx)
        skips = votes.skips_by_labeler(tx)
    rows = []
    for person in filter(lambda person: person.crowd or person.id in work, crowd):
        cast, *times = work.get(person.id, (0,))
        known = (person.name, cast, rules.cost(int(cast)), rules.currency, person.status, skips.get(person.id, 0))
        rows.append((*known, *map(utc, times)) if times else (*known, None, None))
    return pd.DataFrame(
        rows, columns=["labeler", "votes", "pay", "currency", "status", "skips", "first_vote", "last_vote"]
    )


def _labels_table(project: Project, found: Sequence[Labels], chances: Sequence[Floats] = ()) -> pd.DataFrame:
    with project.database.reading() as tx:
        names, keys = (np.array(column, dtype=object) for column in items.names_and_keys(tx))
    tables = [
        labels_table(
            names[own.items].tolist(), own.classes, own.label, own.confidence, own.votes, own.question, own.decided
        ).assign(key=keys[own.items].tolist())
        for own in found
    ]
    for number, own in enumerate(chances):
        tables[number] = with_probabilities(tables[number], found[number].classes, own)
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


TABLES: dict[str, Callable[[Project], pd.DataFrame]] = {
    "labels": labels,
    "votes": live_votes,
    "labelers": labelers,
    "pay": pay,
}


def table_of(
    project: Project, what: str, question: str | None = None, audit: int | None = None, *, probabilities: bool = False
) -> pd.DataFrame:
    """One of `TABLES`. `question` keeps that one's rows, and `audit` takes that one's frozen labels."""
    if audit is not None and what != "labels":
        raise InputError(f"An audit freezes the labels, not the {what}. Leave the audit out.")
    if probabilities and (what != "labels" or audit is not None):
        raise InputError("Only the current labels have probabilities. Leave those out.")
    name = question and question_named(project.questions, question).name
    current = labels_with_probabilities if probabilities else TABLES[what]
    table = current(project) if audit is None else audited_labels(project, audit)
    return table[table["question"] == name] if name and "question" in table else table
