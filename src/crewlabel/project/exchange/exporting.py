"""A project's labels, votes, labelers and pay as tables. Each reflects every stored vote."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd

from crewlabel.errors import InputError
from crewlabel.formats.tables.writing import Parts, utc
from crewlabel.formats.tools.datasets import Labelled
from crewlabel.library.tables import labelers_table, labels_table, with_probabilities
from crewlabel.models.arrays import Floats, blocks
from crewlabel.project.answers import question_named
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.review.auditing import frozen_labels
from crewlabel.project.settings.declarations import Rules
from crewlabel.project.snapshots.labels import Labels, class_probabilities
from crewlabel.project.snapshots.results import ESTIMATES
from crewlabel.store import items, people, project_row, votes
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state

TABLES = ("labels", "votes", "labelers", "pay")
_ROWS = 4096  # of one part


def parts_of(
    project: Project, what: str, question: str | None = None, audit: int | None = None, *, probabilities: bool = False
) -> Parts:
    """One of `TABLES`. `question` keeps that one's rows, and `audit` takes that one's frozen labels."""
    if audit is not None and what != "labels":
        raise InputError(f"An audit freezes the labels, not the {what}. Leave the audit out.")
    if probabilities and (what != "labels" or audit is not None):
        raise InputError("Only the current labels have probabilities. Leave those out.")
    asked = [question_named(project.questions, question)] if question else project.questions
    kinds = {own.multiple for own in asked}
    if what == "votes":
        return Parts(_vote_frames(project, [own.name for own in asked]), kinds)
    if what != "labels":
        return Parts([labelers(project) if what == "labelers" else pay(project)])
    found, chances = _fitted(project) if probabilities else (_labels(project, audit), [])
    frames = _label_frames(project, [found[own.id] for own in asked], [chances[own.id] for own in asked if chances])
    return Parts(frames, kinds, _warnings([found[own.id] for own in asked]))


def labels(project: Project) -> pd.DataFrame:
    return parts_of(project, "labels").whole()


def labelled_items(project: Project, question: str | None, audit: int | None) -> tuple[Iterator[Labelled], list[str]]:
    """And the warnings about them."""
    found = _labels(project, audit)
    found = [found[question_named(project.questions, question).id]] if question else found
    return _labelled(project, found), _warnings(found)


def labelers(project: Project) -> pd.DataFrame:
    estimates = Refitter(project).current().estimates
    with project.database.reading() as tx:
        unused = people.unused(tx)
        crowd = [person for person in people.read_all(tx)[: len(estimates)] if person.id not in unused]
    estimates = estimates[[person.id for person in crowd]]
    names, counts, status = ([getattr(person, name) for person in crowd] for name in ("name", "votes", "status"))
    return labelers_table(names, counts, status, dict(zip(ESTIMATES, estimates.T, strict=True)))


def pay(project: Project) -> pd.DataFrame:
    """Everybody who has cast a vote here, paused or not, and everybody who came by the open link."""
    with project.database.reading() as tx:
        rules, work, crowd = Rules(**project_row.read(tx).rules), votes.work_by_labeler(tx), people.read_all(tx)
        skips, late = votes.skips_by_labeler(tx), votes.late_by_labeler(tx)
    rows = [
        (
            *(p.name, p.spent, rules.cost(p.spent), rules.currency, p.status, skips.get(p.id, 0)),
            *(map(utc, work[p.id]) if p.id in work else (None, None)),
            *(late.get(p.id, 0), rules.cost(late.get(p.id, 0))),
        )
        for p in crowd
        if p.crowd or p.id in work
    ]
    columns = ["labeler", "votes", "pay", "currency", "status", "skips", "first_vote", "last_vote"]
    table = pd.DataFrame(rows, columns=[*columns, "late_votes", "late_pay"])
    return table.astype({"votes": int, "pay": float, "skips": int, "late_votes": int, "late_pay": float})


def _warnings(found: Sequence[Labels]) -> list[str]:
    if not any(own.known.any() for own in found):
        return ["Nobody has voted yet, so the labels are empty."]
    return [
        f"Nothing is known yet about {(~own.known).sum():,} of the items, so their {own.question!r} is empty."
        if own.known.any()
        else f"Nobody has answered {own.question!r} yet, so its labels are empty."
        for own in found
        if not own.known.all()
    ]


def _labels(project: Project, audit: int | None) -> Sequence[Labels]:
    if audit is None:
        return Refitter(project).current().labels
    with project.database.reading() as tx:
        return frozen_labels(tx, audit)


def _fitted(project: Project) -> tuple[Sequence[Labels], list[Floats]]:
    """From a refit, since a snapshot keeps only each label's own probability."""
    state, panel = Refitter(project).settle(read_state(project))
    chances = [class_probabilities(state, question, panel) for question in state.questions]
    return [Labels.of(state, question, chances[question.id]) for question in state.questions], chances


def _label_frames(project: Project, found: Sequence[Labels], chances: Sequence[Floats]) -> Iterator[pd.DataFrame]:
    for part in blocks(len(found[0].items), 1, _ROWS):
        with project.database.reading() as tx:
            names, keys = items.names_and_keys(tx, found[0].items[part].tolist())
        tables = []
        for number, own in enumerate(found):
            columns = (own.label[part], own.confidence[part], own.votes[part], own.question, own.decided[part])
            table = labels_table(names, own.classes, *columns).assign(key=keys)
            tables.append(with_probabilities(table, own.classes, chances[number][part]) if chances else table)
        yield pd.concat(tables).sort_index(kind="stable")


def _labelled(project: Project, found: Sequence[Labels]) -> Iterator[Labelled]:
    for part in blocks(len(found[0].items), 1, _ROWS):
        with project.database.reading() as tx:
            stored = [as_found(project.folder, item) for item in items.read(tx, found[0].items[part].tolist())]
        for row, item in enumerate(stored, part.start):
            answers = {own.question: own.answer(row) for own in found}
            confidence = {
                own.question: None if answers[own.question] is None else float(own.confidence[row]) for own in found
            }
            yield Labelled(item.name, item.kind, item.content, answers, confidence)


def _vote_frames(project: Project, questions: list[str]) -> Iterator[pd.DataFrame]:
    """The last is short, or empty."""
    with project.database.reading() as tx:
        wanted = (vote for vote in votes.named(tx) if vote.question in questions)
        while True:
            table = pd.DataFrame(list(islice(wanted, _ROWS)), columns=list(votes.NamedVote._fields))
            yield table.assign(time=table["time"].map(utc).astype(object)).astype({"counted": bool, "paused": bool})
            if len(table) < _ROWS:
                return
