"""What a refit does about a margin: it says how far the sample is, and draws more items if those go to the crowd."""

import logging
from dataclasses import asdict
from typing import Any

import numpy as np

from crewlabel.engine.people import VOTES_EACH
from crewlabel.errors import InputError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.numbers.margins import Sampling, extend_sample, read_sampling
from crewlabel.project.numbers.reading import read_majorities
from crewlabel.project.settings.declarations import Settings
from crewlabel.store import project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import COUNTED
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.state import State

_log = logging.getLogger("crewlabel.worker")
_AHEAD = 40  # items that wait for the crowd, which should last until the next refit
_MOST_WAITING = 2000  # which keeps a snapshot's summary small


def follow_margin(project: ProjectStorage, fitted: Fitted) -> dict[str, Any] | None:
    """Return the progress as a snapshot's summary holds it, with the votes that each waiting item should have."""
    state, settings = fitted.state, fitted.state.settings
    if settings.margin is None:
        return None

    def lacking(now: Sampling) -> int:
        return min(now.progress.answers_left, _AHEAD) - len(now.waiting) if settings.truth == "crowd" else 0

    try:
        with project.database.reading() as tx:
            found = read_sampling(tx, fitted.results)
        if lacking(found) > 0:
            with project.database.writing(slow=True) as tx:
                found = extend_sample(tx, fitted.results, lacking)
    except InputError as error:  # the margin was just unset, or new items have made too many groups
        _log.warning("The margin is left out. %s", error)
        return None
    wanted = []
    if settings.truth == "crowd" and len(found.waiting):
        with project.database.reading() as tx:
            missing = np.max([own for _, own in read_majorities(tx)[0]], axis=0)
        items = state.job.pool.original[found.waiting[found.waiting < len(state.kept)][:_MOST_WAITING]]
        wanted = np.column_stack([items, state.filled(*COUNTED)[items] + missing[items]]).tolist()
    return {"goal": settings.margin_goal, "progress": asdict(found.progress), "wanted": wanted}


def asked_first(state: State, summary: dict[str, Any]) -> dict[int, int]:
    """Return the items that come before any that the model chooses, with the votes that each should have."""
    added = np.array([item for own in reversed(state.additions) for item in own.sample], dtype=np.intp)
    sample = dict.fromkeys(state.job.pool.original[added].tolist(), 1)
    sample |= dict((summary.get("margin") or {}).get("wanted", []))
    return sample | {item: max(VOTES_EACH, sample.get(item, 0)) for item in state.job.overlap.tolist()}


def stop_for_margin(tx: Transaction, before: dict[str, Any], summary: dict[str, Any]) -> None:
    """Stop the work if the crowd's sample has just ended and no other goal is left, or end such a stop."""
    row = project_row.read(tx, lock=True)
    settings = Settings(**row.settings)

    def has_ended(own: dict[str, Any]) -> bool:
        margin = own.get("margin")
        if not margin or margin["goal"] != settings.margin_goal or own["scope"] != row.scope:
            return False
        return settings.truth == "crowd" and not (margin["progress"]["answers_left"] or own["below_floor"])

    if row.stopped == "margin" and not has_ended(summary):
        project_row.set_stopped(tx, None)
    elif has_ended(summary) and not (row.stopped or has_ended(before) or settings.target or settings.targets):
        project_row.set_stopped(tx, "margin")
