"""What a refit says about the proof of the targets: its progress, what the rest will cost, and the certificate."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.engine.proof import labels_to_prove
from crewlabel.formats.tables.writing import utc
from crewlabel.library.certificates import Certificate, claims_of
from crewlabel.models.arrays import Floats
from crewlabel.project.finishing.proofs import batch_of_audit, chances_by_number, targets_of
from crewlabel.project.snapshots.results import ESTIMATES, Results
from crewlabel.store import finishing
from crewlabel.store.engine.database import Transaction
from crewlabel.strategies.finishing.advice import answers_after_votes
from crewlabel.strategies.finishing.planning import Planner
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.worker.state import State

_USUAL_ERROR = 0.15  # of a labeler, until some have voted


def proof_of(state: State, found: Sequence[Labels]) -> Proof | None:
    """Return the proof for the model's present labels, or None if no target is set."""
    if not (targets := targets_of(state.settings, state.questions)):
        return None
    pool = labels_to_prove(state.questions, found, state.decided, state.kept, state.unclear)
    audited = batch_of_audit(state.audited[state.delivering_audit]) if state.delivering_audit else None
    return replace(state.record, audited=audited).proof(pool, targets, state.settings.confidence)


def progress_of(state: State, proof: Proof, results: Results, chances: Sequence[Floats]) -> dict[str, Any]:
    """Return the progress as a snapshot's summary holds it."""
    found, accuracies = results.labels, results.estimates[:, ESTIMATES.index("accuracy")]
    by_number = chances_by_number(found, chances, len(state.kept))
    votes = np.zeros(len(state.kept), dtype=np.intp)
    votes[state.kept] = found[0].votes
    error = 1 - float(np.nanmedian(accuracies)) if np.isfinite(accuracies).any() else _USUAL_ERROR
    planner, candidates = Planner(proof, by_number), np.flatnonzero(proof.is_open & ~proof.is_walked)
    can_help = not proof.is_reached and all(labels.known.any() for labels in found)
    claims = claims_of(proof, [own.question for own in found], [own.classes for own in found])
    return {
        "goal": state.settings.goal,
        "claims": [asdict(claim) for claim in claims],
        "answered": int((proof.answered & state.kept).sum()),
        "unclear": proof.n_unclear,
        "answers_left": planner.answers_left(),
        "after_votes": list(answers_after_votes(planner, candidates, votes, max(error, 0.01)).items())
        if can_help
        else [],
        "blocked": proof.is_blocked,
        "certified": proof.is_certified,
        "is_fixed": bool(proof.is_fixed[state.kept].all()),
    }


def issue(tx: Transaction, certificate: Certificate, now: float) -> bool:
    """Store a certificate unless the last one has the same labels and claims, and return whether it is new."""
    last = finishing.last_certificate(tx) or {"number": 0}
    content = asdict(replace(certificate, number=last["number"] + 1, issued=utc(now)))
    if all(last.get(name) == content[name] for name in ("digest", "claims", "confidence")):
        return False
    finishing.add_certificate(tx, content)
    return True
