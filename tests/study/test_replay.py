import pandas as pd

from crewlabel.study.replay import recorded_answers, replay


class Recorder:
    """Takes the lowest row on offer, and turns `refused` away."""

    def __init__(self, refused=None):
        self.refused, self.votes, self.refits = refused, [], []

    def ask(self, labeler, among):
        return None if labeler == self.refused else min(among)

    def tell(self, labeler, row, label):
        self.votes.append((f"i{row}", labeler, label))

    def refit(self):
        self.refits.append(len(self.votes))

    def labels(self):
        return len(self.votes)


VOTES = [
    (f"i{row}", labeler, f"{labeler}{row}") for labeler, step in [("a", 2), ("b", 4)] for row in range(0, 200, step)
]
ANSWERS = recorded_answers(
    pd.DataFrame(VOTES, columns=["item", "labeler", "label"]), pd.Index([f"i{i}" for i in range(200)])
)


def test_each_recorded_vote_is_given_once_on_the_schedule():
    method = Recorder()
    assert list(replay(method, ANSWERS, 200, [12, 1000], seed=0)) == [12, 150]
    assert sorted(method.votes) == sorted(VOTES)
    assert method.refits == list(range(5, 151, 5))


def test_a_turn_that_is_refused_costs_nothing():
    method = Recorder(refused="a")
    assert list(replay(method, ANSWERS, 200, [30], seed=0)) == [30]
    assert {labeler for _, labeler, _ in method.votes} == {"b"}
