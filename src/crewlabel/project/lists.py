"""What requests claim from: a short ranked list per labeler, and the check items to come between."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, compress

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.project.state import State
from crewlabel.store.snapshots import Check, Ranked
from crewlabel.strategies.panel import Panel

LENGTH = 40
_AT_WORK_SECONDS = 60  # after their last lease would have run out
_SKIPS_TO_REST = 2  # an item that nobody can answer stays doubtful, and would go to everybody


def ranked_lists(panel: Panel, state: State, now: float) -> list[Ranked]:
    """Deal the lists in turns, so that their heads differ. Those who are not at work get a deal of their own."""
    seen, votes, filled = _seen(state), state.filled("voted"), state.filled("voted", "open")
    askable = (state.wanted & (filled < state.rules.cap))[state.encoded]
    short = (filled < (state.rules.floor or 0))[state.encoded]
    at_work = {entry.labeler for entry in state.involvements if entry.expires_at > now - _AT_WORK_SECONDS}
    present, out = set(np.flatnonzero(state.present).tolist()), _out(state, now)

    lists = []
    for group in filter(None, (present & at_work, present - at_work)):
        dealer = panel.dealer()
        for row in out.tolist():
            dealer.mark_out(row)
        offers: dict[int, Iterator[int]] = {}
        for labeler in sorted(group):
            rows = _unseen(panel, state, labeler, seen[labeler])
            parts = (rows[(askable & short)[rows]], rows[(askable & ~short)[rows]])
            offers[labeler] = chain(*(dealer.offers(labeler, part) for part in parts if len(part)))
        for place in range(LENGTH):
            for labeler, offered in offers.items():
                if (row := next(offered, None)) is not None:
                    item = int(state.encoded[row])
                    lists.append(Ranked(labeler, place, item, int(votes[item])))
    return lists


def planned_checks(panel: Panel, state: State) -> list[Check]:
    """For each labeler's next turns. They are tied to the turn, so a new snapshot makes them no more frequent."""
    seen, planned = _seen(state), []
    for person in compress(state.labelers, state.present):
        history = [(person.id, turn) in state.check_turns for turn in range(person.turns)]
        rows = _unseen(panel, state, person.id, seen[person.id] + state.examples)
        for turn in range(person.turns, person.turns + LENGTH):
            row = panel.check(person.id, history, rows)
            history.append(row is not None)
            if row is not None:
                planned.append(Check(person.id, turn, int(state.encoded[row])))
                rows = rows[rows != row]
    return planned


def _out(state: State, now: float) -> Ints:
    skips = Counter(entry.item for entry in state.involvements if entry.state == "skipped")
    out = [entry.item for entry in state.involvements if entry.state == "open" and entry.expires_at > now]
    out += [item for item, times in skips.items() if times >= _SKIPS_TO_REST]
    return np.flatnonzero(np.isin(state.encoded, out))


def _seen(state: State) -> dict[int, list[int]]:
    seen = defaultdict(list)
    for entry in state.involvements:
        seen[entry.labeler].append(entry.item)
    return seen


def _unseen(panel: Panel, state: State, labeler: int, seen: list[int]) -> Ints:
    rows = panel.candidates(labeler)
    return rows[~np.isin(state.encoded[rows], seen)]
