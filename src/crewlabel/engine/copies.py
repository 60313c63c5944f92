"""Letting one item stand for all that are just like it, so that they are asked about once and get one label."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.engine.question import Decisions
from crewlabel.models.arrays import Ints, Mask
from crewlabel.questions.base import Answers


def originals(copies: Mapping[int, int], kept: Mask) -> Ints:
    """Return for each item the one that stands for it: the first that is just like it and is not removed."""
    found, first_kept = np.arange(len(kept)), {first: first for first in copies.values() if kept[first]}
    for copy in sorted(copies):
        if kept[copy]:
            first_kept.setdefault(copies[copy], copy)
    for copy, first in copies.items():
        found[copy] = found[first] = first_kept.get(first, first)
    return found


def votes_on_originals(votes: Answers, original: Ints) -> Answers:
    """Return the votes with those on copies moved to their originals. Of one labeler's, those on the last item stay."""
    moved = original[votes.item]
    if (moved == votes.item).all():
        return votes
    last = pd.Series(votes.item).groupby([moved, votes.labeler]).transform("last").to_numpy()
    return replace(votes, item=moved).where(votes.item == last)


def decisions_on_originals(decided: Decisions, original: Ints) -> Decisions:
    """Return the decisions with those on copies moved to their originals, unless these have their own."""
    moved = {int(original[item]): own for item, own in decided.items()}
    return moved | {item: own for item, own in decided.items() if original[item] == item}
