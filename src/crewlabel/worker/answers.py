"""Turning stored votes and decisions into what the models fit: by class number, and counting for what they said."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.neighbours import nearest
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.questions.base import NO_CLASS, Answers, Gap, Subproblem
from crewlabel.store.decisions import Decision
from crewlabel.store.questions import Question

_NEIGHBOURS = 8  # of each item of a new class, whose older answers are set aside
_MOST_PAIRS = 5_000_000  # of items that are compared for one new class in one refit


def with_implied_votes(
    question: Question, cast: pd.DataFrame, earlier: Question, earlier_cast: pd.DataFrame
) -> pd.DataFrame:
    """Return a question's votes, with "not applicable" for each `earlier` answer that fails its condition."""
    # A multi-label answer has a row per class. It fails if no row meets the condition, and some row fails it.
    ids, labels = earlier_cast["label"].unique().tolist(), earlier_cast["label"]
    fails = labels.isin([id_ for id_ in ids if question.is_ruled_out(earlier, [id_])])
    meets = ~fails & labels.isin([id_ for id_ in ids if earlier.possible_numbers([id_])])
    ruled_out = earlier_cast[fails & ~earlier_cast["lease"].isin(earlier_cast["lease"][meets])].drop_duplicates("lease")
    kept = cast[~np.isin(_pairs(cast), _pairs(ruled_out))]
    implied = ruled_out.assign(label=question.when_not_asked[0]) if len(ruled_out) else ruled_out
    return pd.concat([kept, implied], ignore_index=True).sort_values("time", kind="stable")


def _pairs(cast: pd.DataFrame) -> Ints:
    """Return one number for each vote's item and labeler."""
    return np.asarray(cast["item"].to_numpy() << 32 | cast["labeler"].to_numpy())


def subproblems_of(
    question: Question,
    cast: pd.DataFrame,
    decided: Mapping[int, Decision],
    paused: Mask,
    vectors: VectorFile,
    ready: Mask,
) -> list[Subproblem]:
    """Return what the models fit for a question."""
    votes = _answers(question, cast)
    rows = [(item, 0, id_, each.time, False) for item, each in decided.items() for id_ in each.ids]
    own = _answers(question, pd.DataFrame(rows, columns=["item", "labeler", "label", "time", "excused"]))
    if not (question.kind.judges_each_class or question.kind.is_ordered):
        counted = votes.where(~paused[votes.labeler]), own
        votes, own = (each.where(~_outdated(each, question.gaps, counted, vectors, ready)) for each in (votes, own))
    parts = question.kind.subproblems(question.name, question.classes, question.gaps, votes, own, paused)
    return [_with_choices(part, decided) for part in parts]


def _outdated(
    answers: Answers, gaps: Sequence[Gap], counted: Sequence[Answers], vectors: VectorFile, ready: Mask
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
        near = np.setdiff1d(_neighbours(found, np.union1d(answers.item, found), vectors, ready), settled)
        outdated |= older & np.isin(answers.item, np.union1d(found, near))
    return outdated


def _neighbours(found: Ints, among: Ints, vectors: VectorFile, ready: Mask) -> Ints:
    found, among = found[ready[found]], among[ready[among]]
    if not (len(found) and vectors.width):
        return found
    sample = np.random.default_rng(0).permutation(found)[: max(20, _MOST_PAIRS // len(among))]
    return among[nearest(vectors.rows(among), np.searchsorted(among, sample), _NEIGHBOURS)]


def _with_choices(subproblem: Subproblem, decided: Mapping[int, Decision]) -> Subproblem:
    """Return the subproblem with each of the owner's labels marked by how its item was chosen."""
    gold = subproblem.record.gold
    choice = np.array([decided[item].choice for item in gold.item.tolist()], dtype=np.intp)
    return replace(subproblem, record=replace(subproblem.record, gold=replace(gold, choice=choice)))


def _answers(question: Question, cast: pd.DataFrame) -> Answers:
    """Return a table of answers as arrays, with classes by number in the place of their stored ids."""
    codes = question.numbers | {id_: code for code, id_ in enumerate(question.parts, len(question.classes))}
    places, ids = pd.factorize(cast["label"])
    return Answers(
        cast["item"].to_numpy(np.intp),
        cast["labeler"].to_numpy(np.intp),
        np.array([codes.get(id_, NO_CLASS) for id_ in ids.tolist()], np.intp)[places],
        cast["time"].to_numpy(float),
        ~cast["excused"].to_numpy(bool),
        list(question.parts.values()),
    )
