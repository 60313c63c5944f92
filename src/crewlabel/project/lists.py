"""What requests claim from: a short ranked list per labeler, and the check items to come between."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.project.state import State
from crewlabel.store.snapshots import Check, Ranked
from crewlabel.strategies.checks import Checks
from crewlabel.strategies.review import Review

LENGTH = 40
_AT_WORK_SECONDS = 60  # after their last lease would have run out
_SKIPS_TO_REST = 2  # an item that nobody can answer stays doubtful, and would go to everybody


def ranked_lists(review: Review, state: State, now: float) -> list[Ranked]:
    """Deal the lists in turns, so that their heads differ. Those who are not at work get a deal of their own."""
    position, seen = {int(item): row for row, item in enumerate(state.encoded)}, _seen(state)
    closed = np.union1d(state.full, state.encoded[review.record.gold.item])
    skips = Counter(entry.item for entry in state.involvements if entry.state == "skipped")
    out = [entry.item for entry in state.involvements if entry.state == "open" and entry.expires_at > now]
    out += [item for item, times in skips.items() if times >= _SKIPS_TO_REST]
    votes = Counter(entry.item for entry in state.involvements if entry.state == "voted" and entry.fills_cap)
    at_work = {entry.labeler for entry in state.involvements if entry.expires_at > now - _AT_WORK_SECONDS}
    present = set(np.flatnonzero(state.present).tolist())

    lists = []
    for group in (present & at_work, present - at_work):
        dealer = review.fit.dealer()
        for item in position.keys() & out:
            dealer.mark_out(position[item])
        offers: dict[int, Iterator[int]] = {}
        for labeler in sorted(group):
            rows = _unseen(review, state, labeler, seen[labeler])
            offers[labeler] = dealer.offers(labeler, rows[~np.isin(state.encoded[rows], closed)])
        for place in range(LENGTH):
            for labeler, offered in offers.items():
                if (row := next(offered, None)) is not None:
                    item = int(state.encoded[row])
                    lists.append(Ranked(labeler, place, item, votes[item]))
    return lists


def planned_checks(review: Review, state: State, seed: int) -> list[Check]:
    """For each labeler's next turns. They are tied to the turn, so a new snapshot makes them no more frequent."""
    checks, seen, planned = Checks(review, seed), _seen(state), []
    for person in compress(state.labelers, state.present):
        history = [(person.id, turn) in state.check_turns for turn in range(person.turns)]
        rows = _unseen(review, state, person.id, seen[person.id])
        for turn in range(person.turns, person.turns + LENGTH):
            row = checks.choose(person.id, history, rows)
            history.append(row is not None)
            if row is not None:
                planned.append(Check(person.id, turn, int(state.encoded[row])))
                rows = rows[rows != row]
    return planned


def _seen(state: State) -> dict[int, list[int]]:
    seen = defaultdict(list)
    for entry in state.involvements:
        seen[entry.labeler].append(entry.item)
    return seen


def _unseen(review: Review, state: State, labeler: int, seen: list[int]) -> Ints:
    rows = review.fit.candidates(labeler)
    return rows[~np.isin(state.encoded[rows], seen)]
