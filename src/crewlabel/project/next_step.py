"""The one thing that the owner should do next, going by the project's status."""

from dataclasses import dataclass

from crewlabel.errors import counted
from crewlabel.project.review.answering import Goal
from crewlabel.project.status import Status

_NOTICES = 3  # on additions, that a list of projects shows
_ENOUGH_TO_JUDGE = 50  # votes, after which the estimate says enough to choose a target


@dataclass(frozen=True)
class NextStep:
    """A suggestion: what to do, why, and the owner's page on which to do it, with the queue's `goal`."""

    action: str
    reason: str
    page: str
    goal: Goal | None = None


def next_step(status: Status) -> NextStep | None:
    """Return the step that would help the project most, or None while a fault has to be mended first."""
    if status.problems:
        return None
    return (
        _after_proof(status) or _to_mend(status) or _for_margin(status) or _after_stop(status) or _while_working(status)
    )


def attention(status: Status) -> list[str]:
    """Return a few words on each thing that needs the owner's attention."""
    marked = sum(person.status in ("paused", "flagged") for person in status.labelers)
    counts = {
        "labeler to look at": marked,
        "item reported as broken": status.reported_broken,
        "machine stopped": sum(bool(machine.problem) for machine in status.machines),
    }
    return [
        *(problem.message for problem in status.problems),
        *(f"{n:,} {words.replace(' ', 's ', n != 1)}" for words, n in counts.items() if n),
        *dict.fromkeys(question.split.heading for question in status.questions if question.split),
        *map(str, status.notices[:_NOTICES]),
    ]


def _after_proof(status: Status) -> NextStep | None:
    proof = status.finishing
    if proof and proof.certificate:
        return NextStep("Download the labels", "The labels are certified.", "queue", "target")
    if proof and proof.outdated:
        changed = "since the items, classes, targets or your answers have changed"
        return NextStep(
            "Certify the rest", f"Certificate {proof.outdated} no longer holds, {changed}.", "queue", "target"
        )
    if status.target == "met":
        return NextStep("Download the audited labels", "An audit shows that the target is met.", "queue", "measure")
    return None


def _to_mend(status: Status) -> NextStep | None:
    if stopped := next((machine for machine in status.machines if machine.problem), None):
        return NextStep("See why", f"The machine {stopped.machine} has stopped.", "machines")
    if notice := next(iter(status.notices), None):
        if notice.question:
            return NextStep("Look at the groups", f"{notice}. Give each group a class, new or old.", "clusters")
        return NextStep("Label some of them", f"{notice}. Your labels teach the model.", "queue/answer", "mend")
    if split := next((question.split for question in status.questions if question.split), None):
        if not (split.labelers or split.machines):
            reason = "More votes no longer help. Your own labels do, and they show how far to trust the crowd."
            return NextStep(f"Label {counted(len(split.items), 'doubtful item')}", reason, "queue/answer", "mend")
        reason = f"{split.heading}. Only you can say who is right."
        return NextStep(f"Label {counted(len(split.items), 'disputed item')}", reason, "queue/answer", "mend")
    return None


def _for_margin(status: Status) -> NextStep | None:
    settings, now = status.settings, status.margin
    if not settings.margin or status.target not in (None, "met"):
        return None
    if now and not now.answers_left:
        return NextStep("See the results", str(now), "results")
    if settings.truth == "owner":
        return NextStep("Answer random items", str(now or "Your answers make the intervals."), "queue/answer", "margin")
    if status.labelers:
        return NextStep("See how far it is", f"The crowd answers the random sample. {now or ''}", "queue", "margin")
    return None


def _after_stop(status: Status) -> NextStep | None:
    if status.target == "audit":
        reason = "The estimate has reached your target. Only your own answers can prove it."
        return NextStep("Prove the quality", reason, "queue", "target")
    if status.stopped:
        return NextStep(
            "Prove the quality", "The crowd's part is over. Your own answers prove the rest.", "queue", "target"
        )
    return None


def _while_working(status: Status) -> NextStep:
    if status.has_given_labels and not status.votes and not status.labelers:
        if status.target is None:
            return NextStep("See the issues", "The items came with labels. Some of those are in doubt.", "issues")
        return NextStep("Prove the quality", "Your answers mend the labels, and prove the target.", "queue", "target")
    if not status.votes and not status.labelers:
        return NextStep("Invite people", "The items are in. Try some yourself, or bring in your team.", "people")
    if not status.votes:
        return NextStep(
            "See who is invited", "Nobody has voted yet. Make sure that everybody has their link.", "people"
        )
    if status.votes < _ENOUGH_TO_JUDGE:
        return NextStep("Invite more people", "The model is learning from the first votes, and needs more.", "people")
    if status.target is None:
        reason = "Say how good the labels must be, and you will see how much work is left."
        return NextStep("Set a target", reason, "queue", "target")
    reason = "While people vote, your own labels teach the model most."
    return NextStep("Mend likely mistakes", reason, "queue/answer", "mend")
