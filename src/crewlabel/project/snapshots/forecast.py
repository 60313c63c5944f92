"""Where the work stands and is heading: its learning curve, and the forecast."""

from dataclasses import dataclass

import numpy as np

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.declarations import Settings
from crewlabel.store import learning_curve
from crewlabel.store.learning_curve import CurvePoint
from crewlabel.strategies import stopping

_PACE_SECONDS = 900  # how far back the rate of voting is measured


@dataclass(frozen=True)
class Forecast:
    """An estimate of the work that is left.

    It takes `votes` more to reach `until`, which is `budget`, `target` or `floor`. `seconds` is None unless people are
    voting.
    """

    until: str
    votes: int
    seconds: float | None


def read_learning_curve(project: ProjectStorage) -> list[CurvePoint]:
    """Return the project's estimated accuracy as it developed with the votes."""
    with project.database.reading() as tx:
        return learning_curve.read(tx)


def forecast(settings: Settings, points: list[CurvePoint], spent: int, below_floor: int, now: float) -> Forecast | None:
    """Return how many more votes the work needs, or None if no end can be foreseen.

    The target and the floor both have to be reached, unless the budget ends first.
    """
    goals: dict[str, int | None] = {"floor": below_floor} if below_floor else {}
    if settings.target:
        counts = np.array([point.votes for point in points], dtype=int)
        worst = np.array([min(point.estimates) for point in points])
        goals["target"] = stopping.votes_to_reach(settings.target, counts, worst)
    known = [(votes_left, name) for name, votes_left in goals.items() if votes_left]
    ends = [max(known)] if known else []
    if settings.most_votes is not None:
        ends.append((settings.most_votes - spent, "budget"))
    if not ends:
        return None
    left, until = min(ends)
    recent = [point for point in points if point.time > now - _PACE_SECONDS and point.spent]
    rate = (spent - recent[0].spent) / max(now - recent[0].time, 1) if recent else 0
    return Forecast(until, left, left / rate if rate > 0 else None)
