"""Turning the stored ids of classes into the codes that the engine takes, in questions, votes and decisions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crewlabel.engine import question as engine
from crewlabel.questions.base import NO_CLASS, Answers
from crewlabel.store.decisions import Decision
from crewlabel.store.questions import Question


def coded_question(question: Question) -> engine.Question:
    """Return a stored question as the engine takes it."""
    earlier, asked_after = question.only_if or (None, frozenset())
    condition = earlier, asked_after, _codes(question).get(question.when_not_asked[0], NO_CLASS)
    history = question.gaps, tuple(question.parts.values())
    return engine.Question(question.name, question.kind, question.classes, *condition, *history)


def coded_votes(question: Question, cast: pd.DataFrame) -> Answers:
    """Return a table of votes, with the columns of `CountedVote`, as arrays."""
    codes, (places, ids) = _codes(question), pd.factorize(cast["label"])
    return Answers(
        cast["item"].to_numpy(np.intp),
        cast["labeler"].to_numpy(np.intp),
        np.array([codes.get(id_, NO_CLASS) for id_ in ids.tolist()], np.intp)[places],
        cast["time"].to_numpy(float),
        ~cast["excused"].to_numpy(bool),
        list(question.parts.values()),
    )


def coded_decisions(question: Question, decided: Mapping[int, Decision]) -> engine.Decisions:
    """Return the owner's stored decisions on a question as the engine takes them."""
    codes = _codes(question)
    return {
        item: engine.Decision([codes.get(id_, NO_CLASS) for id_ in own.ids], own.time, own.choice)
        for item, own in decided.items()
    }


def _codes(question: Question) -> dict[int, int]:
    return question.numbers | {id_: code for code, id_ in enumerate(question.parts, len(question.classes))}
