"""Where a project stands. Counts are live; estimates come from the newest snapshot."""

import time
from dataclasses import dataclass
from statistics import median

from crewlabel.project.folder import Project
from crewlabel.store import items, leases, people, settings, snapshots, votes

ENOUGH_VOTES = 20


@dataclass(frozen=True)
class LabelerStatus:
    labeler: str
    votes: int
    accuracy: float | None
    status: str
    quality: float | None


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
            questions=[_question(*pair) for pair in zip(project.questions, newest, strict=True)],
            labelers=[_labeler(person, counts.get(person.id, 0), newest[0]) for person in people.read_all(tx)],
        )


def doubtful(status: Status) -> list[str]:
    """Active labelers whose estimated accuracy is nearer to guessing than to the median labeler's."""
    judged = [(p, p.accuracy) for p in status.labelers if p.accuracy is not None and p.votes >= ENOUGH_VOTES]
    if not judged:
        return []
    chance, usual = 1 / len(status.questions[0].classes), median(accuracy for _, accuracy in judged)
    return [p.labeler for p, accuracy in judged if p.status == "active" and accuracy - chance < usual - accuracy]


def _question(question: settings.Question, snapshot: snapshots.Snapshot | None) -> QuestionStatus:
    classes = list(question.classes)
    if snapshot is None or not snapshot.summary["votes"]:
        return QuestionStatus(question.name, classes, None, None)
    labels = dict(zip(classes, snapshot.summary["labels"], strict=True))
    return QuestionStatus(question.name, classes, labels, snapshot.summary["confidence"])


def _labeler(person: people.Labeler, n_votes: int, snapshot: snapshots.Snapshot | None) -> LabelerStatus:
    if snapshot is None or person.id >= len(snapshot.summary["accuracy"]):
        return LabelerStatus(person.name, n_votes, None, person.status, None)
    accuracy, quality = (snapshot.summary[name][person.id] for name in ("accuracy", "quality"))
    return LabelerStatus(person.name, n_votes, accuracy, person.status, quality)
