"""A project's labels, votes and labelers as tables. Each reflects every stored vote."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crewlabel.project.folder import Project
from crewlabel.project.refitting import Refitter
from crewlabel.store import items, people, votes
from crewlabel.tables import labelers_table, labels_table


def labels(project: Project) -> pd.DataFrame:
    results = Refitter(project).current()
    with project.database.reading() as tx:
        names, keys = items.names_and_keys(tx)
    tables = []
    for question in project.questions:
        found = results[question.id]
        n_items = len(found.label)  # more may have been added since
        table = labels_table(
            names[:n_items], question.classes, found.label, found.confidence, found.votes, question.name, found.decided
        )
        tables.append(table.assign(key=keys[:n_items]))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def live_votes(project: Project) -> pd.DataFrame:
    with project.database.reading() as tx:
        table = pd.DataFrame(votes.named(tx), columns=list(votes.NamedVote._fields))
    table["time"] = pd.to_datetime(table["time"], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return table


def labelers(project: Project) -> pd.DataFrame:
    found = Refitter(project).current()[project.questions[0].id]
    with project.database.reading() as tx:
        crowd, counts = people.read_all(tx)[: len(found.pace)], votes.count_by_labeler(tx)
    names, status = [person.name for person in crowd], [person.status for person in crowd]
    n_votes = np.array([counts.get(person.id, 0) for person in crowd], dtype=np.intp)
    return labelers_table(names, n_votes, status, found.findings).assign(seconds_per_vote=found.pace)


TABLES: dict[str, Callable[[Project], pd.DataFrame]] = {
    "labels": labels,
    "votes": live_votes,
    "labelers": labelers,
}
