"""Everything that a refit reads from the store, as of one moment."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.votes import Gold, Votes
from crewlabel.project.folder import Project
from crewlabel.store import decisions, items, people, settings, votes
from crewlabel.store.people import Labeler
from crewlabel.store.votes import CountedVote, Involvement
from crewlabel.strategies.policy import Policy
from crewlabel.strategies.record import Record


@dataclass(frozen=True)
class State:
    revision: int
    n_items: int
    policy: Policy
    labelers: list[Labeler]
    present: Mask  # per labeler
    pace: Floats  # per labeler: the median seconds from one vote to the next
    records: dict[int, Record]  # by question
    involvements: list[Involvement]
    check_turns: set[tuple[int, int]]
    full: Ints  # items that have reached their cap
    encoded: Ints  # items that have their vector; a strategy numbers these alone

    def encoded_record(self, question: int) -> Record:
        """The record as a strategy sees it."""
        record = self.records[question]
        kept, decided = np.isin(record.votes.item, self.encoded), np.isin(record.gold.item, self.encoded)
        cast = record.votes.where(kept)
        gold = Gold(np.searchsorted(self.encoded, record.gold.item[decided]), record.gold.label[decided])
        cast = replace(cast, item=np.searchsorted(self.encoded, cast.item))
        return Record(cast, record.fresh[kept], record.paused, gold)


def read_state(project: Project) -> State:
    with project.database.reading() as tx:
        row, n_items, crowd, invited = settings.read(tx), items.count(tx), people.read_all(tx), people.invited(tx)
        counted = {question.id: votes.counted(tx, question.id) for question in project.questions}
        return State(
            settings.revision(tx),
            n_items,
            Policy(**row.policy),
            crowd,
            np.array([labeler.present and labeler.id in invited for labeler in crowd], dtype=bool),
            _pace(counted[project.questions[0].id], len(crowd)),
            {number: _record(cast, crowd, decisions.read(tx, number)) for number, cast in counted.items()},
            votes.involvements(tx),
            votes.check_turns(tx),
            np.array(items.taken(tx, at_least=row.cap), dtype=np.intp),
            np.flatnonzero(project.vectors.ready(n_items)),
        )


def _record(cast: list[CountedVote], crowd: list[Labeler], decided: dict[int, int]) -> Record:
    fresh = np.array([not vote.excused for vote in cast], dtype=bool)
    paused = np.array([labeler.paused for labeler in crowd], dtype=bool)
    return Record(Votes.of(vote[:3] for vote in cast), fresh, paused, Gold.of(decided))


def _pace(cast: list[CountedVote], n_labelers: int) -> Floats:
    here = [vote for vote in cast if not vote.imported]
    times = pd.Series([vote.time for vote in here], index=[vote.labeler for vote in here], dtype=float)
    return times.groupby(level=0).diff().groupby(level=0).median().reindex(range(n_labelers)).to_numpy(dtype=float)
