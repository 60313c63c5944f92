"""The worklists that requests claim from: a short ranked list per labeler, and the check items to mix in."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from crewlabel.models.arrays import Ints, Mask
from crewlabel.store.lease_states import COUNTED, WITH_PLACE, LeaseState
from crewlabel.store.people import Labeler
from crewlabel.store.snapshots import Worklist
from crewlabel.strategies import Dealer
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.worker.state import State

LENGTH = 40
_AT_WORK_SECONDS = 60  # how long a labeler counts as at work after their last lease would have run out
_MOST_SKIPS = 2  # an item that nobody can answer stays doubtful, and would go to everybody
_SPARE = 5 * LENGTH  # random items beside the shortlist, which a large crowd would use up


def worklists(assessment: JointAssessment, state: State, now: float) -> list[Worklist]:
    """Return a worklist for each labeler who is present.

    The items are dealt in turns, so that the lists start differently. Those who are not at work are dealt to
    separately, so that they take no items from those who are.
    """
    pool = _Pool(assessment, state)
    leases = state.leases
    votes = state.filled(*COUNTED)
    at_work = set(leases["labeler"][leases["expires_at"] > now - _AT_WORK_SECONDS].unique().tolist())
    present = np.flatnonzero(state.present).tolist()
    out = _out_or_skipped(state, now)
    lists = {labeler: Worklist(labeler, {}, pool.checks(state.labelers[labeler])) for labeler in present}
    for group in filter(None, (lists.keys() & at_work, lists.keys() - at_work)):
        dealer = assessment.dealer()
        for row in out.tolist():
            dealer.mark_out(row)
        offers = {labeler: pool.offers(dealer, labeler) for labeler in sorted(group)}
        for _ in range(LENGTH):
            for labeler, offered in offers.items():
                if (row := next(offered, None)) is not None:
                    item = int(state.encoded[row])
                    lists[labeler].ranked[item] = int(votes[item])
    return list(lists.values())


class _Pool:
    """The items that each labeler may be given. No step here looks at every item for every labeler."""

    def __init__(self, assessment: JointAssessment, state: State) -> None:
        self._assessment = assessment
        self._state = state
        self._rng = np.random.default_rng(state.revision)
        filled = state.filled(*WITH_PLACE)[state.encoded]
        askable = state.wanted[state.encoded] & (filled < state.settings.cap)
        below_floor = filled < (state.settings.floor or 0)
        parts = (askable & below_floor, askable & ~below_floor)
        self._parts = [(part, np.flatnonzero(part)) for part in parts if part.any()]
        self._seen = {labeler: own.to_numpy() for labeler, own in state.leases.groupby("labeler")["item"]}

    def offers(self, dealer: Dealer, labeler: int) -> Iterator[int]:
        """Return an iterator over the rows that the dealer offers this labeler. Items below the floor come first."""
        choices = (self._candidates(labeler, *part) for part in self._parts)
        return chain.from_iterable(dealer.offers(labeler, rows) for rows in choices if len(rows))

    def checks(self, person: Labeler) -> dict[int, int]:
        """Return the check items for the labeler's next turns, by turn.

        They are planned by turn, so that a new snapshot makes them no more frequent.
        """
        state = self._state
        planned: dict[int, int] = {}
        if state.settings.careless == "off":
            return planned
        history = [(person.id, turn) in state.check_turns for turn in range(person.turns)]
        rows = self._open_to(person.id, self._assessment.check_supply)
        rows = rows[~np.isin(state.encoded[rows], state.examples)]
        for turn in range(person.turns, person.turns + LENGTH):
            row = self._assessment.check(person.id, history, rows)
            history.append(row is not None)
            if row is not None:
                planned[turn] = int(state.encoded[row])
                rows = rows[rows != row]
        return planned

    def _candidates(self, labeler: int, allowed: Mask, allowed_rows: Ints) -> Ints:
        """Return the allowed rows to rank for a labeler: their shortlist, and some spare ones drawn at random."""
        rows = self._assessment.shortlist(labeler)
        rows = rows[allowed[rows]]
        if len(rows) < len(allowed_rows):
            spare = self._rng.choice(allowed_rows, min(_SPARE, len(allowed_rows)), replace=False)
            rows = np.union1d(rows, spare)
        return self._open_to(labeler, rows)

    def _open_to(self, labeler: int, rows: Ints) -> Ints:
        """Return those of the rows that the strategy would ask this labeler about, and that they have not seen."""
        candidates = self._assessment.candidates(labeler)
        rows = rows[np.searchsorted(candidates, rows, "right") > np.searchsorted(candidates, rows)]
        return rows[~np.isin(self._state.encoded[rows], self._seen.get(labeler, []))]


def _out_or_skipped(state: State, now: float) -> Ints:
    """Return the rows of the items that are out with a labeler, or have been skipped too often."""
    leases = state.leases
    skips = leases["item"][leases["state"] == LeaseState.SKIPPED].value_counts()
    held = leases["item"][(leases["state"] == LeaseState.OPEN) & (leases["expires_at"] > now)]
    return np.flatnonzero(np.isin(state.encoded, [*held, *skips.index[skips >= _MOST_SKIPS]]))
