"""Changing a project's settings while it runs."""

from dataclasses import asdict, replace
from typing import Any

from crewlabel.project.folder import Project
from crewlabel.store import settings
from crewlabel.strategies.policy import Policy


def change_policy(project: Project, **changes: Any) -> Policy:
    """Those who are paused stay so."""
    with project.database.writing() as tx:
        policy = replace(Policy(**settings.read(tx, lock=True).policy), **changes)
        policy.check(len(project.questions[0].classes))
        if changes:
            settings.change(tx, policy=asdict(policy))
    return policy
