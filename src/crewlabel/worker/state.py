"""Everything that a refit reads from the store, as of one moment."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.audit_changes import labels_of_audits
from crewlabel.project.review.audit_scores import delivering_audit
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.labels import Labels
from crewlabel.questions.base import Subproblem
from crewlabel.store import decisions, finishing, items, machines, people, project_row, questions
from crewlabel.store.decisions import Decision
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine
from crewlabel.store.people import Labeler
from crewlabel.store.questions import Question
from crewlabel.store.unfinished_imports import reading_whole
from crewlabel.strategies.finishing.queue import Record
from crewlabel.worker.answers import subproblems_of, with_implied_votes
from crewlabel.worker.copies import originals, pooled_decisions, pooled_votes
from crewlabel.worker.ledger import Ledger, ledger_after, read_ledger


@dataclass(frozen=True)
class State:
    """A project's votes, decisions, labelers and settings as of one revision, which a refit works from."""

    revision: int
    own_revision: int  # the project row's part of it, which no vote raises
    edits: int | None
    phase: int
    scope: int
    settings: Settings
    questions: list[Question]
    subproblems: list[list[Subproblem]]  # per question
    decided: list[dict[int, Decision]]  # per question, those that are final
    gold: list[dict[int, Decision]]  # per question, all that the models learn from
    examples: list[int]
    labelers: list[Labeler]
    machines: list[Machine]
    record: Record  # of the proof for a certificate
    audited: dict[int, tuple[Labels, ...]]  # by number, what the audits of these items and classes froze
    delivering_audit: int | None  # the one whose labels stand in the place of the model's
    unclear: list[int]  # the items that the owner can't tell
    present: Mask  # per labeler
    pace: Floats  # per labeler: the median seconds from one vote to the next
    n_votes: int
    spent: int
    ledger: Ledger
    kept: Mask  # per item: not removed
    original: Ints  # per item: the one that is asked about in its place, which is itself unless it is a copy
    ready: Mask  # per item: has its vector
    has_features: bool  # False in a project of ids alone
    frozen: Mask | None = None  # per item: has a label that the proof has frozen
    unanswerable: Mask | None = None  # per item: has a label that labelers cannot give

    @cached_property
    def encoded(self) -> Ints:
        """The numbers of the kept items that have a vector. A strategy knows each by its position here."""
        return np.flatnonzero(self.kept & self.ready)

    @cached_property
    def is_own_original(self) -> Mask:
        """A mask of the items that are kept, and are no copy."""
        return np.asarray(self.kept & (self.original == np.arange(len(self.kept))))

    @cached_property
    def wanted(self) -> Mask:
        """A mask of the items that still need votes: kept, no copy, not frozen, and not decided on every question."""
        decided = [np.unique(self.original[list(own)]) for own in self.decided]
        answered = np.bincount(np.concatenate(decided), minlength=len(self.kept))
        wanted: Mask = self.is_own_original & (answered < len(self.questions))
        for mask in (self.frozen, self.unanswerable):
            wanted = wanted if mask is None else wanted & ~mask
        return wanted

    def filled(self, *states: str) -> Ints:
        """Return, per item, how many of the places under its cap are filled by leases in these states."""
        leases = self.ledger.leases
        filling = leases["item"].to_numpy()[leases["fills_cap"] & leases["state"].isin(states)]
        return np.bincount(filling, minlength=len(self.kept))


def read_state(project: ProjectStorage) -> State:
    """Read the project's state in one transaction."""
    with reading_whole(project.database) as tx:
        row = project_row.read(tx)
        asked = questions.read(tx)
        kept = np.ones(items.count(tx), dtype=bool)
        kept[items.removed(tx)] = False
        original = originals(items.copies(tx), kept)
        gold = [pooled_decisions(decisions.read_informative(tx, own), original) for own in asked]
        ready = project.vectors.ready(len(kept))
        return State(
            own_revision=row.revision,
            edits=row.edits,
            phase=row.phase,
            scope=row.scope,
            settings=Settings(**row.settings),
            questions=asked,
            decided=[decisions.read_final(tx, question) for question in asked],
            gold=gold,
            examples=[example.item for example in decisions.read_examples(tx)],
            record=finishing.read_record(tx, asked),
            audited=labels_of_audits(tx),
            delivering_audit=delivering_audit(tx),
            unclear=finishing.unclear(tx),
            machines=machines.read_all(tx),
            kept=kept,
            original=original,
            ready=ready,
            has_features=project.setup.width > 0,
            **_of_the_crowd(project, tx, read_ledger(tx, len(asked)), asked, gold, original, ready),
        )


def state_after(project: ProjectStorage, earlier: State) -> State | None:
    """Return the state now, from an earlier one and what the crowd has done since. None means that more has changed."""
    with reading_whole(project.database) as tx:
        own_revision = project_row.read(tx).revision
        # Each who signs up by the open link raises the project's own revision by one.
        n_signed_up = sum(person.crowd for person in people.read_all(tx)[len(earlier.labelers) :])
        if own_revision != earlier.own_revision + n_signed_up:
            return None
        if not np.array_equal(project.vectors.ready(len(earlier.kept)), earlier.ready):
            return None
        same = (earlier.questions, earlier.gold, earlier.original, earlier.ready)
        changed = _of_the_crowd(project, tx, ledger_after(tx, earlier.ledger), *same)
        return replace(earlier, own_revision=own_revision, **changed)


def _of_the_crowd(
    project: ProjectStorage,
    tx: Transaction,
    ledger: Ledger,
    asked: list[Question],
    gold: list[dict[int, Decision]],
    original: Ints,
    ready: Mask,
) -> dict[str, Any]:
    """Return the fields of a state that labelers change."""
    crowd, invited = people.read_all(tx), people.invited(tx)
    cast = [pooled_votes(own, original) for own in ledger.votes]
    for question in asked:
        if question.only_if:
            earlier = question.only_if.question
            cast[question.id] = with_implied_votes(question, cast[question.id], asked[earlier], cast[earlier])
    paused = np.array([person.paused for person in crowd], dtype=bool)
    return {
        "revision": project_row.revision(tx),
        "subproblems": [
            subproblems_of(*own, paused, project.vectors, ready) for own in zip(asked, cast, gold, strict=True)
        ],
        "labelers": crowd,
        "present": np.array([person.present and person.id in invited for person in crowd], dtype=bool),
        "pace": _pace(cast[0], len(crowd)),
        "n_votes": sum(person.votes for person in crowd),
        "spent": sum(person.spent for person in crowd),
        "ledger": ledger,
    }


def _pace(cast: pd.DataFrame, n_labelers: int) -> Floats:
    """Return each labeler's median seconds from one vote to the next, without imported votes."""
    here = cast.loc[~cast["imported"], ["lease", "labeler", "time"]].drop_duplicates("lease")
    gaps = here.groupby("labeler")["time"].diff()
    return gaps.groupby(here["labeler"]).median().reindex(range(n_labelers)).to_numpy(dtype=float)
