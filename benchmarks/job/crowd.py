"""A crowd that works on a project as it would through a server: by the worker's lists, leases and votes."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from crewlabel import Project
from crewlabel.engine.question import Question
from crewlabel.project.labelers import labeling
from crewlabel.store import items, people, places, snapshots
from crewlabel.store.side_order import sees_swapped
from crewlabel.store.snapshots import Worklist
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.study.replay import arrivals
from crewlabel.worker import publishing, worklists
from crewlabel.worker.state import State
from job.pools import Answers
from job.schedule import next_refit


def work(project: Project, answers: Answers, ids: list[str], seed: int, budgets: Collection[int] = ()) -> Iterator[int]:
    """Have people vote until the project stops or nobody is left, and yield the votes so far after each refit.

    `ids` names the rows of the `answers`. Check items and paused people's votes count, since they were paid for.
    """
    project.invite(*answers)
    with project.storage.database.reading() as tx:
        names, keys = items.names_and_keys(tx)
        labelers = {person.name: person.id for person in people.read_all(tx)}
    numbers, (question,) = dict(zip(names, itertools.count())), project.storage.questions
    by_key = {
        labelers[name]: {
            keys[numbers[ids[row]]]: _as_seen(question, labelers[name], numbers[ids[row]], own[row]) for row in own
        }
        for name, own in answers.items()
    }
    lists = None
    if any(len(own) < len(ids) for own in answers.values()):
        lists = _RecordedLists({labelers[name]: [numbers[ids[row]] for row in own] for name, own in answers.items()})
    arriving, spent = map(labelers.get, arrivals(answers, seed)), 0
    with patch.object(publishing, "worklists", lists.note_refit) if lists else nullcontext():
        while True:
            project.refit()
            yield spent
            with project.storage.database.reading() as tx:
                present = {person.id for person in people.read_all(tx) if person.present}
            count = next_refit(spent, len(ids), budgets) - spent
            coming = list(itertools.islice(filter(present.__contains__, arriving), count))
            if not coming or spent >= max(budgets, default=np.inf) or project.status().stopped:
                return
            if lists:
                coming = lists.publish(project, coming)
            spent += sum(_vote(project, labeler, by_key[labeler]) for labeler in coming)


def _as_seen(question: Question, labeler: int, item: int, answer: str) -> str:
    """Return what a labeler presses to give this answer, since they may see a pair's sides swapped."""
    if sees_swapped([question], labeler, item):
        return question.classes[question.mirror[question.classes.index(answer)]]
    return answer


def _vote(project: Project, labeler: int, answers: Mapping[str, str]) -> bool:
    """Have a labeler claim an item and answer it, and return whether they could."""
    claim = labeling.claim(project.storage, labeler, 1)
    if not claim.leases:
        return False
    (lease,), (question,) = claim.leases, claim.questions
    if lease.key not in answers:  # their list is used up. They leave, since a skip would tell the project something.
        with project.storage.database.writing() as tx:
            places.expire_newest(tx, labeler, but=-1)
        return False
    labeling.submit(project.storage, labeler, lease.name, {question.name: answers[lease.key]}, lease.seq + 1)
    return True


class _RecordedLists:
    """Worklists and check items as the worker chooses them, but among the items that each person really voted on.

    They are dealt only to those who come before the next refit, which is far quicker with hundreds of people.
    """

    def __init__(self, recorded: Mapping[int, list[int]]) -> None:
        self._recorded = {labeler: np.sort(own) for labeler, own in recorded.items()}

    def note_refit(self, assessment: JointAssessment, state: State, now: float) -> list[Worklist]:
        self._assessment, self._state = assessment, state
        return []

    def publish(self, project: Project, coming: list[int]) -> list[int]:
        """Store a list for each of those who come, and return the turns of those for whom there is anything to do."""
        state, turns = self._state, Counter(coming)
        assert len(state.encoded) == len(state.kept), "An item's number must be its row."
        pool = worklists._Pool(_Restricted(self._assessment, self._recorded), state, out=np.zeros(0, dtype=int))
        dealt = {labeler: ranked for labeler, ranked in pool.deal(turns).items() if ranked}
        lists = [Worklist(own, dealt[own], pool.checks(state.labelers[own], turns[own], {})) for own in dealt]
        with project.storage.database.writing() as tx:
            snapshots.publish(tx, snapshots.newest(tx), lists)
        return [labeler for labeler in coming if labeler in dealt]


class _Restricted:
    """An assessment by which each labeler can be asked only about their recorded items."""

    def __init__(self, assessment: JointAssessment, recorded: Mapping[int, np.ndarray]) -> None:
        self._assessment = assessment
        self.candidates = self.shortlist = recorded.__getitem__

    def __getattr__(self, name: str) -> object:
        return getattr(self._assessment, name)
