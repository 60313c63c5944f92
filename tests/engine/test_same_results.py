"""`Learner`, `aggregate` and `Project` give the same results for the same evidence."""

from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES

from crewlabel import Learner, Project, aggregate
from crewlabel.project.snapshots.files import newest_results

pytestmark = pytest.mark.filterwarnings("ignore:The items have no features", "ignore:Nothing is known yet")

ROUNDING = 1e-10
N_ITEMS = 90
ITEMS = [f"i{row:03}" for row in range(N_ITEMS)]
ERROR_RATES = {"ann": 0.05, "bob": 0.1, "cy": 0.15, "dee": 0.2}
STARS, TAGS, BREEDS = ["1", "2", "3", "4", "5"], ["indoors", "blurred"], ["pug", "collie"]
TRUTH = {
    "label": lambda row: CLASSES[row % 3],
    "stars": lambda row: STARS[row % 5],
    "tags": lambda row: [tag for tag, has in zip(TAGS, [row % 2, row % 3 == 0], strict=True) if has],
    "breed": lambda row: BREEDS[row % 2],
    "size": lambda row: STARS[row % 5],
}
ONE_CHOICE = {"classes": CLASSES}
SEVERAL = {"classes": CLASSES, "multi_label": {"tags": TAGS}, "ratings": {"stars": STARS}}
CONDITIONS = {
    "classes": CLASSES,
    "questions": {"breed": BREEDS},
    "multi_label": {"tags": TAGS},
    "ratings": {"size": STARS},
    "only_if": {"breed": {"label": "dog"}, "tags": {"label": ["cat", "dog"]}, "size": {"breed": "pug"}},
}


@dataclass
class Case:
    """The questions, and which evidence there is beside the votes."""

    asked: dict
    has_features: bool = True
    chosen: dict | None = None  # how the owner chose the items that they have labelled
    n_machines: int = 0
    error_rates: dict = field(default_factory=lambda: ERROR_RATES)
    votes_per_item: int = 2

    @property
    def questions(self):
        further = [name for kind in ("questions", "multi_label", "ratings") for name in self.asked.get(kind, {})]
        return ["label"] * ("classes" in self.asked) + further

    def answers(self, row, error_rate, rng):
        """One person's answers on an item. A mistake is the answer for another item."""
        given = {name: TRUTH[name](rng.integers(30) if rng.random() < error_rate else row) for name in self.questions}
        for name, condition in self.asked.get("only_if", {}).items():
            ((earlier, after),) = condition.items()
            if given.get(earlier) not in np.atleast_1d(after).tolist():
                del given[name]
        return given


CASES = {
    "single choice": Case(ONE_CHOICE),
    "votes alone": Case(ONE_CHOICE, has_features=False),
    "rating": Case({"ratings": {"stars": STARS}}),
    "multi-label": Case({"multi_label": {"tags": TAGS}}),
    "corrections": Case(ONE_CHOICE, chosen={"picked": True}),
    "machines": Case(ONE_CHOICE, chosen={}, n_machines=2),
    "machines without features": Case(ONE_CHOICE, has_features=False, n_machines=1),
    "several questions": Case(SEVERAL, chosen={"sampled": True}, n_machines=1),
    "conditions": Case(CONDITIONS, chosen={}, n_machines=1),
    "a careless labeler": Case(SEVERAL, error_rates=ERROR_RATES | {"eve": 1}, votes_per_item=4),
}


class Evidence:
    """The features, votes, owner's labels and predictions of a case. The last third of the items has no votes."""

    def __init__(self, case):
        rng, rows = np.random.default_rng(0), np.arange(N_ITEMS)
        signal = np.hstack([np.eye(count)[rows % count] for count in (2, 3, 5)])
        values = (signal + rng.normal(0, 0.4, signal.shape)).astype(np.float32)
        # Row by row in memory, as a project has them: single-precision sums in another order differ by about 1e-5.
        self.case, self.features = case, pd.DataFrame(values[:, : 10 * case.has_features], ITEMS, copy=False)
        self.votes = [
            (row, name, case.answers(row, case.error_rates[name], rng))
            for row in rng.permutation(60).tolist()
            for name in rng.choice(list(case.error_rates), case.votes_per_item, replace=False).tolist()
        ]
        self.decided = {} if case.chosen is None else {row: case.answers(row, 0, rng) for row in (70, 31, 4, 18, 2, 55)}
        self.predictions = {
            f"model {number}": table((row, "", case.answers(row, 0.3, rng)) for row in range(number, 80))
            .drop(columns=["labeler", "time"])
            .assign(confidence=0.75)
            for number in range(case.n_machines)
        }

    def learner(self, careless="flag"):
        learner = Learner(self.features, careless=careless, **self.case.asked)
        for row, name, answers in self.votes:
            learner.tell(name, row, answers)
        for row, answers in self.decided.items():
            learner.decide(row, answers, **self.case.chosen)
        for name, predictions in self.predictions.items():
            learner.add_machine(name, predictions)
        return learner

    def aggregation(self):
        trusted = table((row, "", answers) for row, answers in self.decided.items()) if self.decided else None
        keywords = self.case.asked | (self.case.chosen or {})
        return aggregate(table(self.votes), self.features, trusted, self.predictions, **keywords)

    def project(self, folder, careless="flag"):
        features = self.features.to_numpy() if self.case.has_features else None
        items = pd.DataFrame({"item": ITEMS})
        project = Project.create(folder, items, features=features, careless=careless, **self.case.asked)
        project.import_votes(table(self.votes), confirmed=True)
        if self.decided:
            project.decide({ITEMS[row]: answers for row, answers in self.decided.items()}, **self.case.chosen)
        for name, predictions in self.predictions.items():
            project.add_machine(name, predictions)
        return project


def table(votes):
    start = pd.Timestamp("2024-01-01", tz="UTC")
    rows = [
        (ITEMS[row], name, question, answer, start + pd.Timedelta(minutes=minute))
        for minute, (row, name, answers) in enumerate(votes)
        for question, answer in answers.items()
    ]
    return pd.DataFrame(rows, columns=["item", "labeler", "question", "label", "time"])


def assert_same(found, expected):
    """Compare the columns of a table of the library's with the project's, which has further ones."""
    found, expected = (own.where(own.notna(), np.nan) for own in (found, expected[found.columns]))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=0, atol=ROUNDING)


def figures(estimate):
    return pd.json_normalize(asdict(estimate))


@pytest.fixture(scope="module", params=CASES)
def three(request, tmp_path_factory):
    evidence = Evidence(CASES[request.param])
    with evidence.project(tmp_path_factory.mktemp("same") / "job") as project:
        project.refit()
        yield evidence, evidence.learner(), evidence.aggregation(), project


def test_labels_and_confidences(three):
    evidence, learner, result, project = three
    expected = project.labels()
    assert len(expected) == N_ITEMS * len(evidence.case.questions)
    assert_same(learner.labels(), expected)
    assert_same(result.labels, expected)
    voted = expected[expected["votes"] > 1]
    truth = [TRUTH[question](ITEMS.index(item)) for item, question in voted[["item", "question"]].to_numpy()]
    assert np.mean([own == true for own, true in zip(voted["label"], truth, strict=True)]) > 0.8


def test_each_questions_estimate_probabilities_and_classifier(three):
    evidence, learner, result, project = three
    for question in project.status().questions:
        name, alone = question.question, result.for_question(question.question)
        assert_same(figures(learner.estimate(name)), figures(question.estimate))
        assert_same(figures(alone.estimate), figures(question.estimate))
        expected = project.labels(name, probabilities=True)
        assert_same(alone.labels, expected)
        known = expected["confidence"].notna().to_numpy()
        for found in (learner.probabilities(question=name), alone.probabilities):
            assert_same(found.add_prefix("p_").reset_index(drop=True)[known], expected[known])
        if evidence.case.has_features:
            new = evidence.features.to_numpy()[::-1] + 0.1
            expected = project.model(name)
            for model in (learner.model(name), alone.model()):
                assert model.predict(new).tolist() == expected.predict(new).tolist()
                np.testing.assert_allclose(model.predict_proba(new), expected.predict_proba(new), atol=ROUNDING)


def test_a_snapshot_ranks_the_classes_by_those_probabilities(three):
    _, learner, _, project = three
    results = newest_results(project.storage)
    for labels, ranked in zip(results.labels, results.likeliest, strict=True):
        chances = learner.probabilities(question=labels.question).to_numpy()
        best_first = -np.sort(-chances, axis=1)[:, :5]
        np.testing.assert_allclose(np.take_along_axis(chances, ranked, axis=1), best_first, atol=ROUNDING)


def test_labelers(three):
    evidence, learner, result, project = three
    expected = project.labelers()
    assert_same(learner.labelers(), expected)
    assert_same(result.labelers, expected)
    assert set(expected.query("status == 'flagged'")["labeler"]) == {"eve"} & set(evidence.case.error_rates)
    assert learner.caveat() == result.caveat == project.status().caveat
    for name in expected["labeler"]:
        shown = project.evidence(name, refit=False).evidence
        for own in (learner.evidence(name), result.evidence(name)):
            assert (own.about, own.pattern, len(own.votes)) == (shown.about, shown.pattern, shown.votes)


def test_machines(three):
    evidence, learner, result, project = three
    expected = project.machines()
    assert len(expected) == evidence.case.n_machines * len(evidence.case.questions)
    for found in (learner.machines(), result.machines()):
        assert_same(*(own.sort_values(["machine", "question"], ignore_index=True) for own in (found, expected)))


def test_a_pause_sets_the_same_votes_aside(tmp_path):
    evidence = Evidence(CASES["a careless labeler"])
    learner = evidence.learner("pause")
    with evidence.project(tmp_path / "job", "pause") as project:
        expected = project.labels()
        assert_same(learner.labels(), expected)
        assert_same(learner.labelers(), project.labelers())
        assert learner.labelers().query("status == 'paused'")["labeler"].tolist() == ["eve"]
        # An export marks those votes, and `aggregate` leaves them out.
        exported = aggregate(project.votes(), evidence.features, **SEVERAL).labels
        assert_same(exported.drop(columns="confidence"), expected)
        np.testing.assert_allclose(exported["confidence"], expected["confidence"], atol=ROUNDING)
