"""A project's status. Counts are live, and estimates come from the newest snapshot."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crewlabel.engine.disputes import Split
from crewlabel.engine.margin import MarginProgress
from crewlabel.engine.question import Question
from crewlabel.machines import MachineKind
from crewlabel.models.stats.estimates import ClassEstimate, Estimate
from crewlabel.project.additions.reports import Notice
from crewlabel.project.finishing.progress import Finishing, has_certificate, read_finishing
from crewlabel.project.folder.health import Problem, problems
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.machines.status import MachineStatus, read_machines
from crewlabel.project.numbers.margins import last_progress
from crewlabel.project.review.audit_scores import Audit, audits_so_far, confirming_audit
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.files import is_current
from crewlabel.project.snapshots.forecast import Forecast, forecast, stop_reason
from crewlabel.store import additions, items, learning_curve, leases, people, project_row, questions, snapshots, votes
from crewlabel.store.engine.database import Transaction

REASONS = {
    "owner": "You stopped the work.",
    "budget": "The budget is spent.",
    "cap": "Every item has reached the cap, or has your own label.",
    "settled": "More votes no longer help.",
    "target": "The target is proved.",
    "margin": "The crowd has answered the random sample that the margin needs.",
}


@dataclass(frozen=True)
class LabelerStatus:
    """One labeler's status, number of votes and estimates.

    `votes` includes those that a pause has set aside. The estimates are None while there is no evidence.
    """

    labeler: str
    votes: int
    status: str
    standing: str  # the status that they would have if they were not revoked
    accuracy: float | None = None
    quality: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    statistic: float | None = None
    seconds_per_vote: float | None = None


@dataclass(frozen=True)
class Confusion:
    """How many `votes` said the class `voted` about items whose `label` is another."""

    label: str
    voted: str
    votes: int


@dataclass(frozen=True)
class QuestionStatus:
    """One question's classes, and what the newest snapshot says about its labels.

    `labels` counts the items per class, and `agreement` is Krippendorff's alpha. `estimate` adds a range to
    `estimated_accuracy`, and figures per class. All are None before any vote or prediction. `split` is None unless
    something needs the owner's labels, since votes cannot settle it. `confusions` has the commonest first.
    """

    question: str
    classes: list[str]
    multiple: bool
    kind: str
    labels: dict[str, int] | None = None
    estimated_accuracy: float | None = None
    agreement: float | None = None
    estimate: Estimate | None = None
    split: Split | None = None
    confusions: list[Confusion] = field(default_factory=list)


@dataclass(frozen=True)
class Status:
    """A summary of a project: its progress, the quality of its labels, its labelers and its problems."""

    project: str
    strategy: str
    items: int
    encoded: int
    voted_items: int
    votes: int
    imported: int  # how many of the votes were imported; those use none of the budget
    budget: int | None  # in votes
    money_spent: float | None
    open_leases: int
    up_to_date: bool  # whether the estimates reflect every vote
    stopped: str | None  # a key of REASONS
    target: str | None  # `open`, `audit` once the estimate has reached it, or `met`
    forecast: Forecast | None
    caveat: str | None  # why the labelers cannot be judged by each other, if they cannot
    reported_broken: int
    settings: Settings
    audits: list[Audit]
    questions: list[QuestionStatus]
    labelers: list[LabelerStatus]
    problems: list[Problem]
    machines: list[MachineStatus] = field(default_factory=list)
    finishing: Finishing | None = None
    margin: MarginProgress | None = None  # as of the last refit
    additions: int = 0
    notices: list[Notice] = field(default_factory=list)  # on additions that need attention, the newest first

    @property
    def has_given_labels(self) -> bool:
        """Whether the items came with labels."""
        return any(own.kind == MachineKind.GIVEN for own in self.machines)

    @property
    def why_stopped(self) -> str | None:
        """A sentence that says why the work has stopped, or None while it goes on."""
        if self.stopped == "budget" and self.settings.binding_limit == "money":
            return "The money limit is reached."
        return self.stopped and REASONS[self.stopped]


def read_status(project: ProjectStorage, *, quick: bool = False) -> Status:
    """Return the project's status.

    With `quick`, `voted_items` is as of the last refit, so that nothing takes longer in a larger project.
    """
    faults = problems(project)
    can_refit = all(fault.kind == "photos" for fault in faults)  # the other kinds stop the refits
    with project.database.reading() as tx:
        row = project_row.read(tx)
        snapshot = snapshots.newest(tx)
        now = time.time()
        crowd = people.read_all(tx)
        unused = people.unused(tx)
        removed = items.removed(tx)
        cast = sum(person.votes for person in crowd)
        spent = sum(person.spent for person in crowd)
        settings = Settings(**row.settings)
        summary = snapshot.summary if snapshot else {}
        audits = audits_so_far(tx)
        ready = project.vectors.ready(items.count(tx))
        stopped = stop_reason(tx)
        # Toward a target, the queue starts with the doubtful items anyway.
        ask_owner = stopped == "settled" and not (settings.target or settings.targets)
        asked = [_question(tx, question, summary, crowd, with_doubts=ask_owner) for question in questions.read(tx)]
        ahead = None
        if not stopped:
            ahead = forecast(settings, learning_curve.read(tx), spent, summary.get("below_floor", 0), now)
        return Status(
            project=project.name,
            strategy=project.setup.strategy,
            items=len(ready) - len(removed),
            encoded=int(np.count_nonzero(ready) - ready[removed].sum()),
            voted_items=summary["voted_items"] if quick and summary else votes.count_voted_items(tx),
            votes=cast,
            imported=cast - spent,
            budget=row.budget,
            money_spent=settings.cost(spent),
            open_leases=leases.count_open(tx, now),
            up_to_date=can_refit and is_current(snapshot, project_row.revision(tx), int(ready.sum())),
            stopped=stopped,
            target="met" if has_certificate(tx) else _target(settings, audits, asked),
            forecast=ahead,
            caveat=summary.get("caveat"),
            reported_broken=len(votes.reported_broken(tx)),
            settings=settings,
            audits=audits,
            questions=asked,
            labelers=[_labeler(person, summary) for person in crowd if person.id not in unused],
            problems=faults,
            finishing=read_finishing(tx, summary, len(ready) - len(removed)),
            machines=read_machines(project, tx, summary),
            margin=last_progress(settings, summary),
            additions=last.number if (last := additions.newest(tx)) else 0,
            notices=_notices(tx, summary),
        )


def worker_lag(project: ProjectStorage) -> int:
    """Return how many changes, votes among them, the newest snapshot has not seen."""
    with project.database.reading() as tx:
        snapshot = snapshots.newest(tx)
        return project_row.revision(tx) - (snapshot.number if snapshot else 0)


def _notices(tx: Transaction, summary: dict[str, Any]) -> list[Notice]:
    notices = [Notice(**own) for own in summary.get("notices", [])]
    dismissed = additions.dismissed(tx) if notices else set()
    return [own for own in notices if own.addition not in dismissed]


def _target(settings: Settings, audits: list[Audit], asked: list[QuestionStatus]) -> str | None:
    if settings.targets:  # which no audit can confirm
        return "open"
    if (target := settings.target) is None:
        return None
    if confirming_audit(audits, target):
        return "met"
    return "audit" if all((question.estimated_accuracy or 0) >= target for question in asked) else "open"


def _question(
    tx: Transaction, question: Question, summary: dict[str, Any], crowd: list[people.Labeler], *, with_doubts: bool
) -> QuestionStatus:
    known = (
        summary["questions"][question.id] if summary.get("informed") and question.id < len(summary["questions"]) else {}
    )
    classes_changed = tuple(known.get("labels", ())) != question.classes
    is_unanswered = not known.get("estimated_accuracy")
    if classes_changed or is_unanswered:
        known = {}
    if stored := known.get("estimate"):
        by_class = {name: ClassEstimate(**own) for name, own in stored["classes"].items()}
        known = known | {"estimate": Estimate(**stored | {"classes": by_class})}
    known = dict(known)
    doubts = known.pop("doubts", None)
    if split := known.get("split") or (with_doubts and doubts):
        described = items.described(tx, split["items"])
        names = [crowd[number].name for number in split["labelers"]]
        known["split"] = Split(**split | {"labelers": names, "items": [described[own].name for own in split["items"]]})
    known = known | {"confusions": [Confusion(*own) for own in known.get("confusions", [])]}
    return QuestionStatus(question.name, list(question.classes), question.kind.multiple, question.kind.name, **known)


def _labeler(person: people.Labeler, summary: dict[str, Any]) -> LabelerStatus:
    known = summary.get("labelers", [])
    estimates = known[person.id] if person.id < len(known) else {}
    return LabelerStatus(person.name, person.votes, person.status, person.standing, **estimates)
