"""Everything that a refit reads from the store, as of one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.project.folder.storage import Project
from crewlabel.project.settings.declarations import Rules
from crewlabel.store import decisions, items, people, project_row, questions, votes
from crewlabel.store.decisions import Decision
from crewlabel.store.people import Labeler
from crewlabel.store.questions import Question
from crewlabel.store.votes import CountedVote, Involvement
from crewlabel.worker.subproblems import Aspect, aspects_of


@dataclass(frozen=True)
class State:
    revision: int
    stretch: int
    scope: int
    rules: Rules
    questions: list[Question]
    aspects: list[list[Aspect]]  # per question
    decided: list[dict[int, Decision]]  # per question, those that are final
    examples: list[int]
    labelers: list[Labeler]
    present: Mask  # per labeler
    pace: Floats  # per labeler: the median seconds from one vote to the next
    n_votes: int
    spent: int
    leases: pd.DataFrame  # who holds, has voted on or has skipped what
    check_turns: set[tuple[int, int]]
    kept: Mask  # per item: not removed
    ready: Mask  # per item: has its vector

    @cached_property
    def encoded(self) -> Ints:
        """The items that a strategy knows, and numbers from 0."""
        return np.flatnonzero(self.kept & self.ready)

    @cached_property
    def wanted(self) -> Mask:
        """Per item: kept, and not settled by the owner."""
        answered = np.bincount(
            np.array([item for own in self.decided for item in own], dtype=np.intp), minlength=len(self.kept)
        )
        return self.kept & (answered < len(self.questions))

    def filled(self, *states: str) -> Ints:
        """Per item: the places under its cap that leases in these states fill."""
        filling = self.leases["item"][self.leases["fills_cap"] & self.leases["state"].isin(states)]
        return np.bincount(filling, minlength=len(self.kept))


def read_state(project: Project) -> State:
    with project.database.reading() as tx:
        row, crowd, invited, asked = project_row.read(tx), people.read_all(tx), people.invited(tx), questions.read(tx)
        cast, decided = [votes.counted(tx, q.id) for q in asked], [decisions.read(tx, q) for q in asked]
        paused, kept = np.array([person.paused for person in crowd], dtype=bool), np.ones(items.count(tx), dtype=bool)
        kept[items.removed(tx)] = False
        return State(
            revision=project_row.revision(tx),
            stretch=row.stretch,
            scope=row.scope,
            rules=Rules(**row.rules),
            questions=asked,
            aspects=[aspects_of(*own, paused) for own in zip(asked, cast, decided, strict=True)],
            decided=[decisions.read_final(tx, question) for question in asked],
            examples=[example.item for example in decisions.read_examples(tx)],
            labelers=crowd,
            present=np.array([person.present and person.id in invited for person in crowd], dtype=bool),
            pace=_pace(cast[0], len(crowd)),
            n_votes=sum(person.votes for person in crowd),
            spent=sum(person.spent for person in crowd),
            leases=pd.DataFrame(votes.involvements(tx), columns=Involvement._fields).astype(
                Involvement.__annotations__
            ),
            check_turns=votes.check_turns(tx),
            kept=kept,
            ready=project.vectors.ready(len(kept)),
        )


def _pace(cast: list[CountedVote], n_labelers: int) -> Floats:
    here = {(vote.labeler, vote.item): vote.time for vote in cast if not vote.imported}
    times = pd.Series(list(here.values()), index=[labeler for labeler, _ in here], dtype=float)
    return times.groupby(level=0).diff().groupby(level=0).median().reindex(range(n_labelers)).to_numpy(dtype=float)
