"""Choices among classes that have been split, in which an old vote says only "one of these".

The first choice is among the classes as they were, and uses every vote. Each split adds a choice among its parts, which
uses the votes that name one. A class's probability is the product of those along its way.
"""

from collections.abc import Sequence

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.record import VoteRecord
from crewlabel.models.votes import Gold, Votes
from crewlabel.questions.base import NO_CLASS, Answers, Subproblem
from crewlabel.questions.sides import sides_of


def nested_choices(
    title: str, classes: tuple[str, ...], votes: Answers, decisions: Answers, paused: Mask
) -> list[Subproblem]:
    """Return a subproblem for the whole question, and one for each split class that some answer names."""
    meanings = [frozenset([number]) for number in range(len(classes))] + [frozenset(own) for own in votes.sets]
    named = np.unique(np.concatenate([own.label[own.label >= len(classes)] for own in (votes, decisions)]))
    nested = _nested(len(classes), [meanings[code] for code in named])
    subproblems = []
    for whole in nested:
        options = _largest_within(whole, [*nested, *meanings[: len(classes)]])
        option_of = {number: place for place, option in enumerate(options) for number in option}
        # Each answer's option here. The entry at the end is that of NO_CLASS.
        chosen = np.array([*(_option(meaning, option_of) for meaning in meanings), NO_CLASS])
        cast, decided = (own.where(chosen[own.label] != NO_CLASS) for own in (votes, decisions))
        gold = Gold(decided.item, chosen[decided.label])
        names = tuple(" or ".join(classes[number] for number in sorted(option)) for option in options)
        own = Votes(cast.item, cast.labeler, chosen[cast.label])
        record = VoteRecord(own, cast.fresh, paused, gold, _picked(names, own, cast.order))
        places = tuple(chosen[: len(classes)].tolist()) if len(nested) > 1 else None
        subproblems.append(
            Subproblem(title if whole is nested[0] else f"{title}: {' or '.join(names)}", names, record, places)
        )
    return subproblems


def _picked(classes: Sequence[str], votes: Votes, order: Ints | None) -> Floats | None:
    """Return the position that each vote has picked, as `VoteRecord` has it, if the choice is between sides."""
    if order is None or not any(sides := sides_of(classes)):
        return None
    return np.where(order == 0, np.nan, order * np.array(sides)[votes.label])


def membership(places: Ints) -> Floats:
    """Return the matrix of (the question's classes, a subproblem's) that sums probabilities by its `places`."""
    return np.asarray(places[:, None] == np.arange(places.max() + 1), dtype=np.float32)


def _nested(n_classes: int, sets: Sequence[frozenset[int]]) -> list[frozenset[int]]:
    """Return the set of all classes and those of `sets` that nest, the largest first. Merges can make two overlap."""
    nested = [frozenset(range(n_classes))]
    for own in sorted(sets, key=len, reverse=True):
        if len(own) > 1 and all(own < other or own.isdisjoint(other) for other in nested):
            nested.append(own)
    return nested


def _largest_within(whole: frozenset[int], sets: Sequence[frozenset[int]]) -> list[frozenset[int]]:
    """Return the largest of the nested `sets` that lie within `whole`. They must come the largest first."""
    found, left = [], set(whole)
    for own in sets:
        if own < whole and own <= left:
            found.append(own)
            left -= own
    return sorted(found, key=min)


def _option(meaning: frozenset[int], option_of: dict[int, int]) -> int:
    options = {option_of.get(number, NO_CLASS) for number in meaning}
    return options.pop() if len(options) == 1 else NO_CLASS
