"""Publishing a refit as a snapshot, and stopping the work when more votes no longer help."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.audit_scores import follow_target
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.files import remove_older, save_results
from crewlabel.store import items, learning_curve, project_row, snapshots
from crewlabel.store.engine.database import Transaction
from crewlabel.store.learning_curve import CurvePoint
from crewlabel.strategies.stopping import has_plateaued
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.proof_results import certificate_for, issue
from crewlabel.worker.state import State
from crewlabel.worker.worklists import worklists


def publish(project: ProjectStorage, fitted: Fitted) -> None:
    """Store a refit's results and worklists, unless somebody has published newer ones meanwhile."""
    state = fitted.state
    summary = fitted.summary()
    new = snapshots.Snapshot(state.revision, save_results(project, fitted.results, state.revision), summary)
    proof, certificate = fitted.proof, None
    # A vote cannot change a label that a walk has frozen.
    askable = replace(state, frozen=proof.is_walked) if proof else state
    lists = worklists(fitted.assessment, askable, time.time()) if fitted.assessment else []
    if proof and proof.is_certified:
        with project.database.reading() as tx:
            names, _ = items.names_and_keys(tx)
        certificate = certificate_for(state, proof, fitted.results.labels, names)
    with project.database.writing(slow=True) as tx:
        if snapshots.publish(tx, new, lists):
            follow_target(tx, may_stop=certificate is not None and issue(tx, certificate, time.time()))
            estimates = [question["estimated_accuracy"] for question in summary["questions"]]
            learning_curve.record(tx, CurvePoint(state.phase, time.time(), state.n_votes, state.spent, estimates))
            stop_at_plateau(tx, state, summary)
    remove_older(project, state.revision)


def stop_at_plateau(tx: Transaction, state: State, summary: dict[str, Any]) -> None:
    """Stop the work if every question's learning curve has flattened. The caller holds the project row's lock."""
    row = project_row.read(tx)
    if row.stopped or row.phase != state.phase or Settings(**row.settings) != state.settings:
        return
    if state.settings.auto_stop == "off" or summary["below_floor"] or len(state.encoded) < state.kept.sum():
        return
    points = [point for point in learning_curve.read(tx) if point.phase == state.phase]
    spent = np.array([point.spent for point in points])
    by_question = np.array([point.estimates for point in points]).T
    if all(has_plateaued(spent, estimate, len(state.encoded)) for estimate in by_question):
        project_row.change(tx, stopped="settled")
