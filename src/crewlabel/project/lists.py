"""The short ranked list per labeler from which requests claim."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from crewlabel.project.state import State
from crewlabel.store.snapshots import Ranked
from crewlabel.strategies import Fit

LENGTH = 40
_AT_WORK_SECONDS = 60  # after their last lease would have run out
_SKIPS_TO_REST = 2  # an item that nobody can answer stays doubtful, and would go to everybody


def ranked_lists(fit: Fit, state: State, now: float) -> list[Ranked]:
    """Deal the lists in turns, so that their heads differ. Those who are not at work get a deal of their own."""
    position = {int(item): row for row, item in enumerate(state.encoded)}
    seen = defaultdict(list)
    for entry in state.involvements:
        seen[entry.labeler].append(entry.item)
    skips = Counter(entry.item for entry in state.involvements if entry.state == "skipped")
    out = [entry.item for entry in state.involvements if entry.state == "open" and entry.expires_at > now]
    out += [item for item, times in skips.items() if times >= _SKIPS_TO_REST]
    votes = Counter(entry.item for entry in state.involvements if entry.state == "voted")
    at_work = {entry.labeler for entry in state.involvements if entry.expires_at > now - _AT_WORK_SECONDS}
    present = set(np.flatnonzero(state.present).tolist())

    lists = []
    for group in (present & at_work, present - at_work):
        dealer = fit.dealer()
        for item in position.keys() & out:
            dealer.mark_out(position[item])
        offers: dict[int, Iterator[int]] = {}
        for labeler in sorted(group):
            rows = fit.candidates(labeler)
            closed = np.isin(state.encoded[rows], seen[labeler]) | np.isin(state.encoded[rows], state.full)
            offers[labeler] = dealer.offers(labeler, rows[~closed])
        for place in range(LENGTH):
            for labeler, offered in offers.items():
                if (row := next(offered, None)) is not None:
                    item = int(state.encoded[row])
                    lists.append(Ranked(labeler, place, item, votes[item]))
    return lists
