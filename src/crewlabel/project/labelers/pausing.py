"""Pausing, flagging and resuming labelers: by the test, or by the owner."""

import time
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
class Change:
    """A change of status, made by the `test` or the `owner`, with the evidence as it was then."""

    status: str
    by: str
    time: str
    evidence: dict[str, Any] | None

    @property
    def summary(self) -> str:
        said = f"{'Resumed' if self.status == 'active' else self.status.capitalize()} by the {self.by}"
        if self.by == "owner" or not self.evidence:
            return f"{said}."
        votes, pattern, statistic = (self.evidence[name] for name in ("votes", "pattern", "statistic"))
        return f"{said} after {votes:,} votes: {pattern} (statistic {statistic:.1f})."


@dataclass(frozen=True)
class LabelerReport:
    labeler: str
    status: str
    standing: str
    evidence: LabelerEvidence | None
    changes: list[Change]


def apply_test(project: ProjectStorage, failed: list[tuple[Labeler, str]], results: Results) -> None:
    """Give those who have failed the test their new standing, unless it has changed since the refit read it."""
    for person, standing in failed:
        with project.database.writing(slow=True) as tx:
            now = people.lock(tx, person.id)
            if (now.standing, now.resumed) == (person.standing, person.resumed):
                evidence = evidence_for(tx, results, person.id)
                status_changes.set_standing(tx, now, _status_change(standing, False, evidence))


def pause(project: ProjectStorage, names: list[str]) -> list[str]:
    """Return those who were not paused already."""
    return _change_by_owner(project, names, "paused")


def resume(project: ProjectStorage, names: list[str]) -> list[str]:
    """End a pause or a flag, and start the test anew. Return those who had one."""
    return _change_by_owner(project, names, "active")


def read_report(project: ProjectStorage, name: str, *, blind: bool = False) -> LabelerReport:
    """The evidence on a labeler. With `blind`, that of past changes also leaves out the open audit's items."""
    results = newest_results(project)
    with project.database.reading() as tx:
        (person,) = named(tx, [name])
        sampled = {item.name for item in items.described(tx, audits.open_sample(tx) if blind else ()).values()}
        changes = [
            Change(r.standing, "owner" if r.by_owner else "test", utc(r.made_at), _without(r.evidence, sampled))
            for r in status_changes.of_labeler(tx, person.id)
        ]
        return LabelerReport(person.name, person.status, person.standing, evidence_for(tx, results, person.id), changes)


def _change_by_owner(project: ProjectStorage, names: list[str], standing: str) -> list[str]:
    results = newest_results(project)
    with project.database.writing(slow=True) as tx:
        locked = [people.lock(tx, person.id) for person in named(tx, names)]
        changed = [person for person in locked if person.standing != standing]
        for person in changed:
            status_changes.set_standing(
                tx, person, _status_change(standing, True, evidence_for(tx, results, person.id))
            )
    return [person.name for person in changed]


def _without(evidence: dict[str, Any] | None, sampled: set[str]) -> dict[str, Any] | None:
    """Stored evidence, less what it says of the open audit's items."""
    if evidence is None:
        return None
    return evidence | {"disagreements": [each for each in evidence["disagreements"] if each["item"] not in sampled]}


def _status_change(standing: str, by_owner: bool, evidence: LabelerEvidence | None) -> StatusChange:
    return StatusChange(standing, by_owner, time.time(), asdict(evidence) if evidence else None)
