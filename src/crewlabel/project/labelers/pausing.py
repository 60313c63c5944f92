"""Pausing, flagging and resuming labelers, by the test for careless labelers or by the owner."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from crewlabel.formats.tables.writing import utc
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers.evidence import LabelerEvidence, evidence_for
from crewlabel.project.labelers.invitations import named
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import Results
from crewlabel.store import audits, items, people, status_changes
from crewlabel.store.people import Labeler
from crewlabel.store.status_changes import StatusChange


@dataclass(frozen=True)
class LabelerChange:
    """A change of status, made by the `test` or the `owner`, with the evidence as it was then."""

    status: str
    by: str
    time: str
    evidence: dict[str, Any] | None

    @property
    def summary(self) -> str:
        """A sentence that says who made the change, and for the test also why."""
        verb = "Resumed" if self.status == "active" else self.status.capitalize()
        said = f"{verb} by the {self.by}"
        if self.by == "owner" or not self.evidence:
            return f"{said}."
        if self.status == "active":
            return f"{said}, since the evidence no longer holds."
        votes, pattern, statistic = (self.evidence[name] for name in ("votes", "pattern", "statistic"))
        if pattern is None:  # as earlier releases could store it
            return f"{said} after {votes:,} votes."
        return f"{said} after {votes:,} votes: {pattern} (statistic {statistic:.1f})."


@dataclass(frozen=True)
class LabelerReport:
    """One labeler's status, the current evidence on them, and their past changes of status."""

    labeler: str
    status: str
    standing: str
    evidence: LabelerEvidence | None
    changes: list[LabelerChange]


def apply_test(project: ProjectStorage, failed: list[tuple[Labeler, str]], results: Results) -> None:
    """Give those who have failed the test their new standing, unless it has changed since the refit read it."""
    for person, standing in failed:
        with project.database.writing(slow=True) as tx:
            current = people.lock(tx, person.id)
            if (current.standing, current.resumed) == (person.standing, person.resumed):
                evidence = evidence_for(tx, results, person.id)
                status_changes.set_standing(tx, current, _status_change(standing, False, evidence))


def end_pauses(project: ProjectStorage, cleared: list[Labeler], results: Callable[[], Results]) -> bool:
    """Resume those of the `cleared` whom the test has paused, and return whether there were any."""
    if not cleared:
        return False
    with project.database.reading() as tx:
        by_test = status_changes.paused_by_test(tx)
    ended = [person for person in cleared if person.id in by_test]
    for person in ended:
        found = results()
        with project.database.writing(slow=True) as tx:
            current = people.lock(tx, person.id)
            if current.resumed == person.resumed and person.id in status_changes.paused_by_test(tx):
                change = _status_change("active", False, evidence_for(tx, found, person.id))
                status_changes.set_standing(tx, current, change)
    return bool(ended)


def pause(project: ProjectStorage, names: list[str]) -> list[str]:
    """Pause the named labelers, and return the names of those who were not paused already."""
    return _change_by_owner(project, names, "paused")


def resume(project: ProjectStorage, names: list[str]) -> list[str]:
    """End the named labelers' pauses or flags, start their test anew, and return the names of those who had one."""
    return _change_by_owner(project, names, "active")


def read_report(project: ProjectStorage, name: str, *, blind: bool = False) -> LabelerReport:
    """Return the report on a labeler.

    The current evidence never shows the open audit's items. With `blind`, the evidence of past changes does not either.
    """
    results = newest_results(project)
    with project.database.reading() as tx:
        (person,) = named(tx, [name])
        sampled = {item.name for item in items.described(tx, audits.open_sample(tx) if blind else ()).values()}
        changes = [
            LabelerChange(
                r.standing, "owner" if r.by_owner else "test", utc(r.made_at), _without_items(r.evidence, sampled)
            )
            for r in status_changes.of_labeler(tx, person.id)
        ]
        return LabelerReport(person.name, person.status, person.standing, evidence_for(tx, results, person.id), changes)


def _change_by_owner(project: ProjectStorage, names: list[str], standing: str) -> list[str]:
    results = newest_results(project)
    with project.database.writing(slow=True) as tx:
        locked = [people.lock(tx, person.id) for person in named(tx, names)]
        changed = [person for person in locked if person.standing != standing]
        # The owner's pause takes the place of the test's, which could end by itself.
        confirmed = status_changes.paused_by_test(tx) if standing == "paused" else set()
        for person in changed + [person for person in locked if person.id in confirmed]:
            evidence = evidence_for(tx, results, person.id)
            status_changes.set_standing(tx, person, _status_change(standing, True, evidence))
    return [person.name for person in changed]


def _without_items(evidence: dict[str, Any] | None, sampled: set[str]) -> dict[str, Any] | None:
    """Return stored evidence without its disagreements on the `sampled` items."""
    if evidence is None:
        return None
    return evidence | {"disagreements": [each for each in evidence["disagreements"] if each["item"] not in sampled]}


def _status_change(standing: str, by_owner: bool, evidence: LabelerEvidence | None) -> StatusChange:
    return StatusChange(standing, by_owner, time.time(), asdict(evidence) if evidence else None)
