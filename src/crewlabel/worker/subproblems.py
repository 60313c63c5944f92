"""What is fitted. A single-choice question is one aspect, and a multi-label one has a yes-or-no aspect per class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.record import Record
from crewlabel.models.votes import Gold, Votes
from crewlabel.store.decisions import Decision
from crewlabel.store.questions import NONE, Question
from crewlabel.store.votes import CountedVote


@dataclass(frozen=True)
class Aspect:
    title: str
    classes: tuple[str, ...]
    record: Record

    def among(self, rows: Ints) -> Record:
        """The record of these items alone, which ascend, numbered from 0."""
        record = self.record
        kept, decided = np.isin(record.votes.item, rows), np.isin(record.gold.item, rows)
        cast = record.votes.where(kept)
        gold = Gold(np.searchsorted(rows, record.gold.item[decided]), record.gold.label[decided])
        return Record(replace(cast, item=np.searchsorted(rows, cast.item)), record.fresh[kept], record.paused, gold)


def aspects_of(
    question: Question, cast: Sequence[CountedVote], decided: Mapping[int, Decision], paused: Mask
) -> list[Aspect]:
    if question.multiple:
        return _per_class(question, cast, decided, paused)
    votes = Votes.of((vote.item, vote.labeler, question.numbers[vote.label]) for vote in cast)
    gold = Gold.of({item: question.numbers[decision.ids[0]] for item, decision in decided.items()})
    return [Aspect(question.name, question.classes, Record(votes, _fresh(cast), paused, gold))]


def ticks(question: Question, answers: Sequence[Sequence[int]]) -> Mask:
    """(answers, classes), from stored ids."""
    ticked = np.zeros((len(answers), len(question.classes)), dtype=bool)
    for row, ids in enumerate(answers):
        ticked[row, [question.numbers[id_] for id_ in ids if id_ != NONE]] = True
    return ticked


def _per_class(
    question: Question, cast: Sequence[CountedVote], decided: Mapping[int, Decision], paused: Mask
) -> list[Aspect]:
    answers: dict[CountedVote, list[int]] = {}
    for vote in cast:
        answers.setdefault(vote._replace(label=0), []).append(vote.label)
    votes, fresh = Votes.of(vote[:3] for vote in answers), _fresh(list(answers))
    said = ticks(question, list(answers.values()))
    offered = _offered(question, np.array([vote.time for vote in answers])) | said
    owned = ticks(question, [decision.ids for decision in decided.values()])
    known = _offered(question, np.array([decision.time for decision in decided.values()])) | owned
    aspects, rows = [], np.fromiter(decided, np.intp)
    for number, name in enumerate(question.classes):
        own = replace(votes, label=said[:, number].astype(np.intp)).where(offered[:, number])
        gold = Gold(rows[known[:, number]], owned[known[:, number], number].astype(np.intp))
        record = Record(own, fresh[offered[:, number]], paused, gold)
        aspects.append(Aspect(f"{question.name}: {name}", (f"not {name}", name), record))
    return aspects


def _offered(question: Question, times: Floats) -> Mask:
    """An answer says nothing of a class that was added after it."""
    return times[:, None] >= np.array(question.added_at)


def _fresh(cast: Sequence[CountedVote]) -> Mask:
    return np.array([not vote.excused for vote in cast], dtype=bool)
