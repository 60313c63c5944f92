"""Where a project stands. Counts are live; estimates come from the newest snapshot."""

import time
from dataclasses import dataclass

from crewlabel.project.folder import Project
from crewlabel.store import items, leases, people, settings, snapshots, votes
from crewlabel.strategies.policy import Policy


@dataclass(frozen=True)
class LabelerStatus:
    """`votes` are those to pay for, whether the labeler is paused or not. Estimates are None without evidence."""

    labeler: str
    votes: int
    status: str
    standing: str  # the status, were they not revoked
    accuracy: float | None = None
    quality: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    statistic: float | None = None
    seconds_per_vote: float | None = None


@dataclass(frozen=True)
class QuestionStatus:
    """`labels` counts the items per class, and `confidence` is their mean. Both are None before any vote."""

    question: str
    classes: list[str]
    labels: dict[str, int] | None
    confidence: float | None


@dataclass(frozen=True)
class Status:
    project: str
    strategy: str
    items: int
    encoded: int
    voted_items: int
    votes: int
    imported: int  # of the votes; these use none of the budget
    budget: int | None
    cap: int
    open_leases: int
    up_to_date: bool  # whether the estimates reflect every vote
    policy: Policy
    caveat: str | None  # why the labelers cannot be judged by each other, if they cannot
    questions: list[QuestionStatus]
    labelers: list[LabelerStatus]


def read_status(project: Project) -> Status:
    with project.database.reading() as tx:
        row, n_items, counts = settings.read(tx), items.count(tx), votes.count_by_labeler(tx)
        newest = [snapshots.newest(tx, question.id) for question in project.questions]
        return Status(
            project=project.name,
            strategy=project.settings.strategy,
            items=n_items,
            encoded=int(project.vectors.ready(n_items).sum()),
            voted_items=votes.count_voted_items(tx),
            votes=sum(counts.values()),
            imported=votes.count_imported(tx),
            budget=row.budget,
            cap=row.cap,
            open_leases=leases.count_open(tx, time.time()),
            up_to_date=newest[0] is not None and newest[0].number == settings.revision(tx),
            policy=Policy(**row.policy),
            caveat=newest[0].summary["caveat"] if newest[0] else None,
            questions=[_question(*pair) for pair in zip(project.questions, newest, strict=True)],
            labelers=[_labeler(person, counts.get(person.id, 0), newest[0]) for person in people.read_all(tx)],
        )


def _question(question: settings.Question, snapshot: snapshots.Snapshot | None) -> QuestionStatus:
    classes = list(question.classes)
    if snapshot is None or not snapshot.summary["informed"]:
        return QuestionStatus(question.name, classes, None, None)
    labels = dict(zip(classes, snapshot.summary["labels"], strict=True))
    return QuestionStatus(question.name, classes, labels, snapshot.summary["confidence"])


def _labeler(person: people.Labeler, n_votes: int, snapshot: snapshots.Snapshot | None) -> LabelerStatus:
    known = snapshot.summary["labelers"] if snapshot else []
    return LabelerStatus(
        person.name, n_votes, person.status, person.standing, **(known[person.id] if person.id < len(known) else {})
    )
