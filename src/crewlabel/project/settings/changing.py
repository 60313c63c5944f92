"""Changing the settings, and stopping and reopening the work."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Protocol

from crewlabel.errors import InputError
from crewlabel.project.folder.storage import Project
from crewlabel.project.review.audit_scores import follow_target
from crewlabel.project.settings.declarations import Rules
from crewlabel.store import places, project_row, questions, votes


def read_rules(project: Project) -> Rules:
    with project.database.reading() as tx:
        return Rules(**project_row.read(tx).rules)


def change_rules(project: Project, texts: Mapping[str, str]) -> Rules:
    """All or nothing."""
    with project.database.writing() as tx:
        before = Rules(**project_row.read(tx, lock=True).rules)
        rules = before.changed(texts, fewest_classes(questions.read(tx)))
        places.expire_overdue(tx, time.time())
        if rules.most_votes is not None and rules.most_votes < (taken := project_row.read(tx).taken):
            raise InputError(
                f"That budget allows {rules.most_votes:,} votes, but {taken:,} are spent or out with labelers. "
                "Give a larger one, or stop the work."
            )
        project_row.change(tx, rules=asdict(rules), cap=rules.cap, budget=rules.most_votes)
        follow_target(tx, may_stop=rules.target != before.target)
    return rules


class _Asked(Protocol):
    @property
    def classes(self) -> Sequence[str]: ...

    @property
    def multiple(self) -> bool: ...


def fewest_classes(asked: Sequence[_Asked]) -> int:
    """A multi-label question is a choice of two for each class."""
    return min(2 if question.multiple else len(question.classes) for question in asked)


def stop(project: Project) -> None:
    """Items that are out can still be answered."""
    with project.database.writing() as tx:
        project_row.change(tx, stopped="owner")


def reopen(project: Project) -> None:
    with project.database.writing() as tx:
        row = project_row.read(tx, lock=True)
        if row.budget is not None and votes.count_spent(tx) >= row.budget:
            raise InputError(f"The budget of {row.budget:,} votes is spent. Raise it in the settings to go on.")
        if row.stopped:
            project_row.change(tx, stopped=None, stretch=row.stretch + 1)
