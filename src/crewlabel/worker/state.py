"""Everything that a refit reads from the store, as of one moment."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.declarations import Settings
from crewlabel.questions.base import NO_CLASS, Answers, Subproblem
from crewlabel.store import decisions, finishing, items, machines, people, project_row, questions, votes
from crewlabel.store.decisions import Decision
from crewlabel.store.machines import Machine
from crewlabel.store.people import Labeler
from crewlabel.store.questions import Question
from crewlabel.store.votes import CountedVote, LeaseRow
from crewlabel.strategies.finishing.queue import Record


@dataclass(frozen=True)
class State:
    """A project's votes, decisions, labelers and settings as of one revision, which a refit works from."""

    revision: int
    phase: int
    scope: int
    settings: Settings
    questions: list[Question]
    subproblems: list[list[Subproblem]]  # per question
    decided: list[dict[int, Decision]]  # per question, those that are final
    examples: list[int]
    labelers: list[Labeler]
    machines: list[Machine]
    record: Record  # of the proof for a certificate
    unclear: list[int]  # the items that the owner can't tell
    present: Mask  # per labeler
    pace: Floats  # per labeler: the median seconds from one vote to the next
    n_votes: int
    spent: int
    leases: pd.DataFrame  # who holds, has voted on or has skipped what
    check_turns: set[tuple[int, int]]
    kept: Mask  # per item: not removed
    ready: Mask  # per item: has its vector
    has_features: bool  # False in a project of ids alone
    frozen: Mask | None = None  # per item: has a label that the proof has frozen

    @cached_property
    def encoded(self) -> Ints:
        """The numbers of the kept items that have a vector. A strategy knows each by its position here."""
        return np.flatnonzero(self.kept & self.ready)

    @cached_property
    def wanted(self) -> Mask:
        """A mask of the items that still need votes: kept, not frozen, and not decided on every question."""
        answered = np.bincount(
            np.array([item for own in self.decided for item in own], dtype=np.intp), minlength=len(self.kept)
        )
        return self.kept & (answered < len(self.questions)) & (True if self.frozen is None else ~self.frozen)

    def filled(self, *states: str) -> Ints:
        """Return, per item, how many of the places under its cap are filled by leases in these states."""
        filling = self.leases["item"][self.leases["fills_cap"] & self.leases["state"].isin(states)]
        return np.bincount(filling, minlength=len(self.kept))


def read_state(project: ProjectStorage) -> State:
    """Read the project's state in one transaction."""
    with project.database.reading() as tx:
        row = project_row.read(tx)
        crowd = people.read_all(tx)
        invited = people.invited(tx)
        asked = questions.read(tx)
        cast = [votes.counted(tx, question.id) for question in asked]
        decided = [decisions.read(tx, question) for question in asked]
        paused = np.array([person.paused for person in crowd], dtype=bool)
        kept = np.ones(items.count(tx), dtype=bool)
        kept[items.removed(tx)] = False
        return State(
            revision=project_row.revision(tx),
            phase=row.phase,
            scope=row.scope,
            settings=Settings(**row.settings),
            questions=asked,
            subproblems=[_subproblems(*own, paused) for own in zip(asked, cast, decided, strict=True)],
            decided=[decisions.read_final(tx, question) for question in asked],
            examples=[example.item for example in decisions.read_examples(tx)],
            labelers=crowd,
            record=finishing.read_record(tx, asked),
            unclear=finishing.unclear(tx),
            machines=machines.read_all(tx),
            present=np.array([person.present and person.id in invited for person in crowd], dtype=bool),
            pace=_pace(cast[0], len(crowd)),
            n_votes=sum(person.votes for person in crowd),
            spent=sum(person.spent for person in crowd),
            leases=pd.DataFrame(votes.unexpired_leases(tx), columns=LeaseRow._fields).astype(LeaseRow.__annotations__),
            check_turns=votes.check_turns(tx),
            kept=kept,
            ready=project.vectors.ready(len(kept)),
            has_features=project.setup.width > 0,
        )


def _subproblems(
    question: Question, cast: list[CountedVote], decided: dict[int, Decision], paused: Mask
) -> list[Subproblem]:
    given = [(vote.item, vote.labeler, vote.label, vote.time, not vote.excused) for vote in cast]
    own = [(item, 0, id_, decision.time, True) for item, decision in decided.items() for id_ in decision.ids]
    added_at = dict(zip(question.classes, question.added_at, strict=True))
    parts = question.kind.subproblems(
        question.name, added_at, _answers(question, given), _answers(question, own), paused
    )
    return [_with_choices(part, decided) for part in parts]


def _with_choices(subproblem: Subproblem, decided: dict[int, Decision]) -> Subproblem:
    """Return the subproblem with each of the owner's labels marked by how its item was chosen."""
    gold = subproblem.record.gold
    choice = np.array([decided[item].choice for item in gold.item.tolist()], dtype=np.intp)
    return replace(subproblem, record=replace(subproblem.record, gold=replace(gold, choice=choice)))


def _answers(question: Question, rows: list[tuple[int, int, int, float, bool]]) -> Answers:
    """Return rows of item, labeler, stored class id, time and freshness as arrays, with classes by number."""
    item, labeler, ids, time, fresh = zip(*rows, strict=True) if rows else ((),) * 5
    label = [question.numbers.get(id_, NO_CLASS) for id_ in ids]
    return Answers(
        np.array(item, np.intp),
        np.array(labeler, np.intp),
        np.array(label, np.intp),
        np.array(time),
        np.array(fresh, bool),
    )


def _pace(cast: list[CountedVote], n_labelers: int) -> Floats:
    """Return each labeler's median seconds from one vote to the next, without imported votes."""
    here = {(vote.labeler, vote.item): vote.time for vote in cast if not vote.imported}
    times = pd.Series(list(here.values()), index=[labeler for labeler, _ in here], dtype=float)
    return times.groupby(level=0).diff().groupby(level=0).median().reindex(range(n_labelers)).to_numpy(dtype=float)
