"""Where the work is heading: stopping when votes no longer help, and the forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crewlabel.project.folder.storage import Project
from crewlabel.project.settings.declarations import Rules
from crewlabel.store import learning_curve, project_row, snapshots, votes
from crewlabel.store.engine.database import Transaction
from crewlabel.store.learning_curve import Point
from crewlabel.strategies import stopping
from crewlabel.worker.state import State

_PACE_SECONDS = 900


@dataclass(frozen=True)
class Forecast:
    """`votes` more until the `budget`, `target` or `floor`. `seconds` is None unless people are voting."""

    until: str
    votes: int
    seconds: float | None


def note_course(tx: Transaction, state: State, summary: dict[str, Any], now: float) -> None:
    """The caller holds the project row."""
    estimates = [question["estimated_accuracy"] for question in summary["questions"]]
    learning_curve.note(tx, Point(state.stretch, now, state.n_votes, state.spent, estimates))
    row = project_row.read(tx)
    if row.stopped or row.stretch != state.stretch or Rules(**row.rules) != state.rules:
        return
    if state.rules.auto_stop == "off" or summary["below_floor"] or len(state.encoded) < state.kept.sum():
        return
    points = [point for point in learning_curve.read(tx) if point.stretch == state.stretch]
    spent, by_question = np.array([point.spent for point in points]), np.array([point.estimates for point in points]).T
    if all(stopping.settled(spent, estimate, len(state.encoded)) for estimate in by_question):
        project_row.change(tx, stopped="settled")


def stop_reason(tx: Transaction) -> str | None:
    row, snapshot = project_row.read(tx), snapshots.newest(tx)
    if row.stopped:
        return row.stopped
    if row.budget is not None and votes.count_spent(tx) >= row.budget:
        return "budget"
    summary = snapshot.summary if snapshot else {}
    return (
        "cap"
        if (summary.get("below_cap"), summary.get("cap"), summary.get("scope")) == (0, row.cap, row.scope)
        else None
    )


def read_course(project: Project) -> list[Point]:
    with project.database.reading() as tx:
        return learning_curve.read(tx)


def forecast(rules: Rules, points: list[Point], spent: int, below_floor: int, now: float) -> Forecast | None:
    """The target and the floor both have to be reached, unless the budget ends first."""
    goals: dict[str, int | None] = {"floor": below_floor} if below_floor else {}
    if rules.target:
        counts, worst = np.array([p.votes for p in points], dtype=int), np.array([min(p.estimates) for p in points])
        goals["target"] = stopping.votes_to_reach(rules.target, counts, worst)
    known = [(votes_left, name) for name, votes_left in goals.items() if votes_left]
    ends = [max(known)] if known else []
    if rules.most_votes is not None:
        ends.append((rules.most_votes - spent, "budget"))
    if not ends:
        return None
    left, until = min(ends)
    recent = [point for point in points if point.time > now - _PACE_SECONDS and point.spent]
    rate = (spent - recent[0].spent) / max(now - recent[0].time, 1) if recent else 0
    return Forecast(until, left, left / rate if rate > 0 else None)
