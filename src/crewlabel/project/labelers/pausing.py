"""Pausing, flagging and resuming labelers: by the test, or by the owner."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from crewlabel.formats.tables.writing import utc
from crewlabel.project.folder.storage import Project
from crewlabel.project.labelers.evidence import Dossier, dossier
from crewlabel.project.labelers.invitations import named
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import Results
from crewlabel.store import audits, items, people, status_changes
from crewlabel.store.status_changes import Ruling
from crewlabel.strategies.careless.joint_assessment import Panel
from crewlabel.worker.state import State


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
class Case:
    labeler: str
    status: str
    standing: str
    evidence: Dossier | None
    changes: list[Change]


def apply_policy(project: Project, state: State, panel: Panel) -> bool:
    """Rule on those who fail the test. Return whether there were any, in which case `state` is out of date."""
    failed = [(person, new) for person in state.labelers if (new := panel.verdict(person.id, person.standing))]
    results = Results.of(state, panel) if failed else None
    for person, standing in failed:
        with project.database.writing(slow=True) as tx:
            now = people.lock(tx, person.id)
            # The owner, or another refit, may have ruled while this one ran.
            if (now.standing, now.resumed) == (person.standing, person.resumed):
                status_changes.rule(tx, now, _ruling(standing, False, dossier(tx, results, person.id)))
    return bool(failed)


def pause(project: Project, names: list[str]) -> list[str]:
    """Return those who were not paused already."""
    return _rule_by_hand(project, names, "paused")


def resume(project: Project, names: list[str]) -> list[str]:
    """End a pause or a flag, and start the test anew. Return those who had one."""
    return _rule_by_hand(project, names, "active")


def read_case(project: Project, name: str, *, blind: bool = False) -> Case:
    """The evidence on a labeler. With `blind`, that of past changes also leaves out the open audit's items."""
    results = newest_results(project)
    with project.database.reading() as tx:
        (person,) = named(tx, [name])
        sampled = {item.name for item in items.described(tx, audits.open_sample(tx) if blind else ()).values()}
        changes = [
            Change(r.standing, "owner" if r.by_owner else "test", utc(r.made_at), _without(r.evidence, sampled))
            for r in status_changes.on(tx, person.id)
        ]
        return Case(person.name, person.status, person.standing, dossier(tx, results, person.id), changes)


def _rule_by_hand(project: Project, names: list[str], standing: str) -> list[str]:
    results = newest_results(project)
    with project.database.writing(slow=True) as tx:
        locked = [people.lock(tx, person.id) for person in named(tx, names)]
        changed = [person for person in locked if person.standing != standing]
        for person in changed:
            status_changes.rule(tx, person, _ruling(standing, True, dossier(tx, results, person.id)))
    return [person.name for person in changed]


def _without(evidence: dict[str, Any] | None, sampled: set[str]) -> dict[str, Any] | None:
    """Stored evidence, less what it says of the open audit's items."""
    if evidence is None:
        return None
    return evidence | {"disagreements": [each for each in evidence["disagreements"] if each["item"] not in sampled]}


def _ruling(standing: str, by_owner: bool, evidence: Dossier | None) -> Ruling:
    return Ruling(standing, by_owner, time.time(), asdict(evidence) if evidence else None)
