"""Everything that a refit reads from the store, as of one moment."""

from dataclasses import dataclass

import numpy as np

from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.votes import Votes
from crewlabel.project.folder import Project
from crewlabel.store import items, people, settings, votes
from crewlabel.store.votes import Involvement


@dataclass(frozen=True)
class State:
    revision: int
    n_items: int
    present: Mask  # per labeler
    votes: dict[int, Votes]  # by question
    involvements: list[Involvement]
    full: Ints  # items that have reached their cap
    encoded: Ints  # items that have their vector; a strategy numbers these alone


def read_state(project: Project) -> State:
    with project.database.reading() as tx:
        revision, n_items, invited = settings.revision(tx), items.count(tx), people.invited(tx)
        return State(
            revision,
            n_items,
            np.array([labeler.present and labeler.id in invited for labeler in people.read_all(tx)], dtype=bool),
            {question.id: Votes.of(votes.counted(tx, question.id)) for question in project.questions},
            votes.involvements(tx),
            np.array(items.taken(tx, at_least=settings.read(tx).cap), dtype=np.intp),
            np.flatnonzero(project.vectors.ready(n_items)),
        )
