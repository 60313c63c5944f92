"""Turning a question's votes and decisions into what the models fit, so that each counts for what it said."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.engine.question import Decisions, Question
from crewlabel.models.arrays import Ints, Mask, Rows
from crewlabel.models.neighbours import nearest
from crewlabel.questions.base import NO_CLASS, Answers, Gap, Subproblem

Features = Callable[[Ints], Rows]  # gives the vectors of the items with these numbers

_NEIGHBOURS = 8  # of each item of a new class, whose older answers are set aside, since they may have it too
_MOST_PAIRS = 5_000_000  # of items that are compared for one new class in one refit, which bounds its time


def subproblems_of(
    question: Question, votes: Answers, decided: Decisions, paused: Mask, features: Features | None, ready: Mask
) -> list[Subproblem]:
    """Return what the models fit for a question. `ready` marks the items that have their `features`."""
    rows = [(item, id_, each.time) for item, each in decided.items() for id_ in each.ids]
    item, label, time = np.array(rows, dtype=float).reshape(-1, 3).T
    nobody = np.zeros(len(rows), np.intp)
    own = Answers(item.astype(np.intp), nobody, label.astype(np.intp), time, np.ones(len(rows), bool))
    votes, own = _by_number(question, votes), _by_number(question, own)
    if question.gaps and question.kind.takes_none_of_these:
        counted = votes.where(~paused[votes.labeler]), own
        votes, own = (each.where(~_outdated(each, question.gaps, counted, features, ready)) for each in (votes, own))
    classes = {str(name): name for name in question.classes}
    if question.kind.choices(len(classes)) == 1:  # votes that name a single class are fitted beside an unnamed other
        classes[""] = ""
    parts = question.kind.subproblems(question.name, tuple(classes), question.gaps, votes, own, paused)
    parts = [replace(part, classes=tuple(classes.get(text, text) for text in part.classes)) for part in parts]
    return [_with_choices(part, decided) for part in parts]


def _by_number(question: Question, answers: Answers) -> Answers:
    """Return the answers with classes by number in the place of their ids."""
    codes = question.numbers | {id_: code for code, id_ in enumerate(question.parts, len(question.classes))}
    places, ids = pd.factorize(answers.label)
    label = np.array([codes.get(id_, NO_CLASS) for id_ in ids.tolist()], np.intp)[places]
    return replace(answers, label=label, sets=list(question.parts.values()))


def _outdated(
    answers: Answers, gaps: Sequence[Gap], counted: Sequence[Answers], features: Features | None, ready: Mask
) -> Mask:
    """Return a mask of the answers that were given while the class was missing which their item may well have.

    Such an item has been given that class since by one of the `counted` answers, or is among the nearest of one that
    has. An older answer counts again once a newer one has given its item another class.
    """
    outdated = np.zeros(len(answers.item), dtype=bool)
    for gap in gaps:
        older = answers.during(gap) & ~np.isin(answers.label, gap.numbers)
        if not older.any():
            continue
        newer = [own.where(own.time >= gap.ended_at) for own in counted]
        found = np.unique(np.concatenate([own.item[np.isin(own.label, gap.numbers)] for own in newer]))
        settled = np.concatenate([own.item for own in newer])
        near = np.setdiff1d(_neighbours(found, np.union1d(answers.item, found), features, ready), settled)
        outdated |= older & np.isin(answers.item, np.union1d(found, near))
    return outdated


def _neighbours(found: Ints, among: Ints, features: Features | None, ready: Mask) -> Ints:
    found, among = found[ready[found]], among[ready[among]]
    if features is None or not len(found):
        return found
    sample = np.random.default_rng(0).permutation(found)[: max(20, _MOST_PAIRS // len(among))]
    return among[nearest(features(among), np.searchsorted(among, sample), _NEIGHBOURS)]


def _with_choices(subproblem: Subproblem, decided: Decisions) -> Subproblem:
    """Return the subproblem with each of the owner's labels marked by how its item was chosen."""
    gold = subproblem.record.gold
    choice = np.array([decided[item].choice for item in gold.item.tolist()], dtype=np.intp)
    return replace(subproblem, record=replace(subproblem.record, gold=replace(gold, choice=choice)))
