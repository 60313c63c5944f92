"""What the answers to an earlier question imply for one that is asked only after some of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import ClassRole, Decisions, Question
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.questions.base import Answers

_COLUMNS = ("item", "labeler", "label", "time", "fresh")


def pairs(answers: Answers) -> Ints:
    """Return one number for each row's item and labeler. The rows of one multi-label answer share theirs."""
    return np.asarray(answers.item << 32 | answers.labeler)


def with_implied_votes(questions: Sequence[Question], votes: Sequence[Answers]) -> list[Answers]:
    """Return each question's votes, with "not applicable" for each earlier answer that fails its condition."""
    found: list[Answers] = []
    for question, own in zip(questions, votes, strict=True):
        if question.earlier is None:
            found.append(own)
            continue
        failing = _failing(question, questions[question.earlier], found[question.earlier])
        kept = own.where(~np.isin(pairs(own), pairs(failing)))
        implied = replace(failing, label=np.full(len(failing.item), question.when_not_asked[0]))
        item, labeler, label, time, fresh = (
            np.concatenate([getattr(kept, name), getattr(implied, name)]) for name in _COLUMNS
        )
        by_time = np.argsort(time, kind="stable")
        sides = None if kept.order is None else np.concatenate([kept.order, np.zeros(len(implied.item), np.intp)])
        found.append(Answers(item, labeler, label, time, fresh, order=sides).where(by_time))
    return found


def with_implied_decisions(
    questions: Sequence[Question], decisions: Sequence[Decisions], final: Sequence[Decisions] | None = None
) -> list[Decisions]:
    """Return each question's decisions, with "not applicable" for each earlier one that fails its condition.

    If some of the `decisions` are no longer final, `final` has those that are, since only they imply anything.
    """
    found: list[Decisions] = []
    for question, own in zip(questions, decisions, strict=True):
        implied = {}
        if question.earlier is not None:
            earlier, given = questions[question.earlier], (final or found)[question.earlier]
            failing = (item for item, each in given.items() if question.is_ruled_out(earlier, each.ids))
            implied = {item: given[item]._replace(ids=question.when_not_asked) for item in failing}
        found.append({**own, **implied})
    return found


def ruled_out(
    questions: Sequence[Question], number: int, votes: Sequence[Answers], decided: Sequence[Decisions], n_items: int
) -> Mask:
    """Return a mask of the items on which a question is not asked, going by people's answers to the earlier one.

    The owner's label decides. Without one, all votes must fail the condition, or the earlier question is ruled out too.
    """
    question = questions[number]
    if question.earlier is None:
        return np.zeros(n_items, dtype=bool)
    earlier, cast = questions[question.earlier], votes[question.earlier]
    mask, failing = ruled_out(questions, question.earlier, votes, decided, n_items), _failing(question, earlier, cast)
    mask[np.setdiff1d(failing.item, cast.item[~np.isin(pairs(cast), pairs(failing))])] = True
    for item, decision in decided[question.earlier].items():
        mask[item] = question.is_ruled_out(earlier, decision.ids)
    return mask


def is_asked(question: Question, earlier: Labels) -> Mask:
    """Return a mask of the items whose `earlier` label meets the question's condition."""
    asked = np.zeros(len(earlier.items), dtype=bool)
    for number in question.only_if.numbers if question.only_if else ():
        asked |= earlier.has(number)
    return asked


def given_earlier(question: Question, chances: Floats, earlier: Labels) -> Floats:
    """Return a question's probabilities given the `earlier` labels. They are changed in place."""
    asked, number = is_asked(question, earlier), question.number_with(ClassRole.NOT_APPLICABLE)
    chances[earlier.known & ~asked] = 0
    if number is not None:
        chances[earlier.known & ~asked, number] = 1
        chances[asked] += 1e-12  # or nothing might be left
        chances[asked, number] = 0
        chances[asked] /= chances[asked].sum(axis=1, keepdims=True)
    return chances


def _failing(question: Question, earlier: Question, votes: Answers) -> Answers:
    """Return one row of each answer to the `earlier` question that fails the condition."""
    # A multi-label answer has a row per class. It fails if no row meets the condition, and some row fails it.
    ids, answer = np.unique(votes.label).tolist(), pairs(votes)
    fails = np.isin(votes.label, [id_ for id_ in ids if question.is_ruled_out(earlier, [id_])])
    meets = ~fails & np.isin(votes.label, [id_ for id_ in ids if earlier.possible_numbers([id_])])
    failing = votes.where(fails & ~np.isin(answer, answer[meets]))
    return failing.where(~pd.Index(pairs(failing)).duplicated())
