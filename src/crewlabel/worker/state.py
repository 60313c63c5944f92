"""Everything that a refit reads from the store, as of one moment."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.engine.copies import originals
from crewlabel.engine.job import Job, Pool
from crewlabel.engine.labels import Labels
from crewlabel.engine.people import overlap_of
from crewlabel.engine.question import Decision, Question
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers.stand_ins import read_stand_ins
from crewlabel.project.review.audit_changes import labels_of_audits
from crewlabel.project.review.audit_scores import delivering_audit
from crewlabel.project.settings.declarations import Settings
from crewlabel.questions.base import Answers, Subproblem
from crewlabel.store import additions, decisions, finishing, given, items, machines, people, project_row, questions
from crewlabel.store.additions import StoredAddition
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine
from crewlabel.store.people import Labeler
from crewlabel.store.side_order import orders_seen
from crewlabel.store.unfinished_imports import reading_whole
from crewlabel.strategies.finishing.queue import Record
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
    job: Job  # what the engine fits
    decided: list[dict[int, Decision]]  # per question, those that are final
    examples: list[int]
    labelers: list[Labeler]
    machines: list[Machine]
    record: Record  # of the proof for a certificate
    audited: dict[int, tuple[Labels, ...]]  # by number, what the audits of these items and classes froze
    delivering_audit: int | None  # the one whose labels stand in the place of the model's
    unclear: list[int]  # the items that the owner can't tell
    pace: Floats  # per labeler: the median seconds from one vote to the next
    n_votes: int
    spent: int
    ledger: Ledger
    given: tuple[int, Ints] | None = None  # the question that the items came with labels for, and their classes' ids
    additions: list[StoredAddition] = field(default_factory=list)
    unsettled: Floats | None = None  # per item: the chance that it is unlike the earlier, and its like have no class
    frozen: Mask | None = None  # per item: has a label that the proof has frozen
    unanswerable: Mask | None = None  # per item: has a label that labelers cannot give
    first: dict[int, int] = field(default_factory=dict)  # the items to ask first, with the votes that each should have

    @property
    def subproblems(self) -> list[list[Subproblem]]:
        """Each question's subproblems."""
        return self.job.subproblems

    @property
    def present(self) -> Mask:
        """A mask of the labelers who still take work."""
        return self.job.present

    @property
    def kept(self) -> Mask:
        """A mask of the items that are not removed."""
        return self.job.pool.kept

    @property
    def encoded(self) -> Ints:
        """The numbers of the kept items that have a vector. A strategy knows each by its position here."""
        return self.job.pool.encoded

    @cached_property
    def wanted(self) -> Mask:
        """A mask of the items that still need votes: kept, no copy, not frozen, and not decided on every question."""
        wanted: Mask = self.job.pool.is_own_original & ~self.job.is_decided
        for mask in (self.frozen, self.unanswerable):
            wanted = wanted if mask is None else wanted & ~mask
        return wanted

    @cached_property
    def given_classes(self) -> Ints:
        """Per item, the number of the class that it came with, or -1 if it had none or that is no longer in use."""
        if self.given is None:
            return np.full(len(self.kept), -1)
        return pd.Series(self.given[1]).map(self.questions[self.given[0]].numbers).fillna(-1).to_numpy(np.intp)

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
        kept = items.kept(tx)
        features = project.vectors.rows if project.setup.width else None
        pool = Pool(features, kept, project.vectors.ready(len(kept)), originals(items.copies(tx), kept))
        settings, ledger, crowd = Settings(**row.settings), read_ledger(tx, len(asked)), people.read_all(tx)
        decided = [decisions.read_final(tx, question) for question in asked]
        votes, standings, present = _for_the_engine(tx, asked, ledger, crowd)
        informative = [decisions.read_informative(tx, own) for own in asked]
        overlap = overlap_of(pool.is_own_original, settings.overlap, project.setup.seed)
        evidence = (pool, asked, votes, decided, standings, present, settings.policy)
        job = Job(*evidence, informative=informative, overlap=overlap, stand_ins=read_stand_ins(tx, crowd))
        return State(
            own_revision=row.revision,
            edits=row.edits,
            phase=row.phase,
            scope=row.scope,
            settings=settings,
            questions=asked,
            job=job,
            decided=decided,
            examples=[example.item for example in decisions.read_examples(tx)],
            record=finishing.read_record(tx, asked),
            audited=labels_of_audits(tx),
            delivering_audit=delivering_audit(tx),
            unclear=finishing.unclear(tx),
            machines=machines.read_all(tx),
            additions=additions.read_all(tx),
            given=(came.question, given.class_ids(tx, came)) if (came := given.read(tx)) else None,
            **_of_the_crowd(tx, ledger, crowd),
        )


def state_after(project: ProjectStorage, earlier: State) -> State | None:
    """Return the state now, from an earlier one and what the crowd has done since. None means that more has changed."""
    with reading_whole(project.database) as tx:
        own_revision, crowd = project_row.read(tx).revision, people.read_all(tx)
        # Each who signs up by the open link raises the project's own revision by one.
        if own_revision != earlier.own_revision + sum(person.crowd for person in crowd[len(earlier.labelers) :]):
            return None
        if not np.array_equal(project.vectors.ready(len(earlier.kept)), earlier.job.pool.ready):
            return None
        ledger = ledger_after(tx, earlier.ledger)
        job = earlier.job.with_votes(*_for_the_engine(tx, earlier.questions, ledger, crowd))
        return replace(earlier, own_revision=own_revision, job=job, **_of_the_crowd(tx, ledger, crowd))


def _for_the_engine(
    tx: Transaction, asked: list[Question], ledger: Ledger, crowd: list[Labeler]
) -> tuple[list[Answers], list[str], Mask]:
    """Return each question's votes, each labeler's standing, and a mask of the labelers who take work."""
    present = np.array(people.taking_work(tx, crowd), dtype=bool)
    return list(map(_as_arrays, asked, ledger.votes)), [person.standing for person in crowd], present


def _as_arrays(question: Question, cast: pd.DataFrame) -> Answers:
    item, labeler, label = (cast[name].to_numpy(np.intp) for name in ("item", "labeler", "label"))
    order = orders_seen(labeler, item, cast["imported"].to_numpy(bool)) if question.compares else None
    return Answers(item, labeler, label, cast["time"].to_numpy(float), ~cast["excused"].to_numpy(bool), order=order)


def _of_the_crowd(tx: Transaction, ledger: Ledger, crowd: list[Labeler]) -> dict[str, Any]:
    """Return the fields of a state that labelers change, apart from its job."""
    return {
        "revision": project_row.revision(tx),
        "labelers": crowd,
        "pace": _pace(ledger.votes[0], len(crowd)),
        "n_votes": sum(person.votes for person in crowd),
        "spent": sum(person.spent for person in crowd),
        "ledger": ledger,
    }


def _pace(cast: pd.DataFrame, n_labelers: int) -> Floats:
    """Return each labeler's median seconds from one vote to the next, without imported votes."""
    here = cast.loc[~cast["imported"], ["lease", "labeler", "time"]].drop_duplicates("lease")
    gaps = here.groupby("labeler")["time"].diff()
    return gaps.groupby(here["labeler"]).median().reindex(range(n_labelers)).to_numpy(dtype=float)
