import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs

from crewlabel import InputError, Learner, aggregate

ITEMS = [f"{i:03}" for i in range(30)]
FEATURES = pd.DataFrame(blobs(30, noise=0.15)[0][:, :4], index=ITEMS)
TRUTH = [CLASSES[i % 3] for i in range(30)]


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "labeler", "label"])


VOTES = table(*((ITEMS[i], name, TRUTH[i]) for i in reversed(range(21)) for name in ("ann", "bob")))


def test_without_features_items_come_in_the_order_of_their_first_votes():
    result = aggregate(VOTES)
    assert list(result.labels) == ["item", "label", "confidence", "votes", "source", "question"]
    assert result.labels[["item", "label"]].to_numpy().tolist() == [[ITEMS[i], TRUTH[i]] for i in reversed(range(21))]
    assert result.labelers[["labeler", "votes", "status"]].iloc[0].tolist() == ["ann", 21, "active"]
    assert result.probabilities.idxmax(axis=1).tolist() == result.labels["label"].tolist()
    with pytest.raises(InputError, match="votes alone"):
        result.model()


def test_features_label_the_items_without_votes():
    before = VOTES.copy()
    result = aggregate(VOTES, FEATURES)
    assert result.labels["item"].tolist() == ITEMS
    assert result.labels["label"].tolist() == TRUTH == result.model().predict(FEATURES).tolist()
    assert result.labels["source"].tolist() == ["crowd"] * 21 + ["model"] * 9
    assert VOTES.equals(before)


def test_crowd_kits_names_categories_and_numbers():
    votes = pd.DataFrame({"task": [7, 7, 5], "worker": pd.Categorical(list("aba")), "label": [1, 1, 0]})
    assert aggregate(votes).labels[["item", "label"]].to_numpy().tolist() == [[7, 1], [5, 0]]


def test_the_order_of_votes_does_not_matter():
    shuffled = aggregate(VOTES.sample(frac=1, random_state=0), FEATURES)
    np.testing.assert_allclose(shuffled.probabilities, aggregate(VOTES, FEATURES).probabilities, atol=1e-4)


def test_the_last_of_repeated_votes_stands_and_an_uncounted_one_does_not():
    votes = table(("a", "ann", "cat"), ("a", "ann", "dog"), ("a", "bob", "cat"), ("b", "bob", "cat"))
    with pytest.warns(UserWarning, match="1 votes give way"):
        labels = aggregate(votes.assign(counted=[True, True, False, True])).labels
    assert labels.loc[0, ["label", "votes"]].tolist() == ["dog", 1]


def test_a_projects_export_keeps_its_question_and_its_pauses():
    votes = pd.concat([VOTES.assign(paused=False), VOTES[::2].assign(labeler="bad", label="cat", paused=True)])
    result = aggregate(votes.assign(question="animal"), FEATURES)
    assert result.labels.equals(aggregate(VOTES, FEATURES).labels.assign(question="animal"))
    assert result.model().question == "animal"


def test_rows_that_name_no_question_are_on_the_only_one():
    trusted = pd.DataFrame({"item": ITEMS[:2], "label": "bird", "question": ["animal", None]})
    labels = aggregate(VOTES.assign(question=["animal", None] * 21), FEATURES, trusted).labels
    assert labels[["label", "votes", "source"]][:2].to_numpy().tolist() == [["bird", 2, "owner"]] * 2
    assert aggregate(VOTES, FEATURES, trusted[:0]).labels.equals(aggregate(VOTES, FEATURES).labels)


@pytest.mark.parametrize(("usual", "other"), [("cat", " Cat"), (1, "1")])
def test_spellings_of_a_label_are_one_class(usual, other):
    votes = table(("a", "ann", usual), ("a", "bob", other), ("b", "ann", usual), ("c", "ann", "dog"))
    with pytest.warns(UserWarning, match=f"Read the label {other!r} as {usual!r}"):
        result = aggregate(votes)
    assert result.labels["label"].tolist() == [usual, usual, "dog"]
    assert result.probabilities.shape == (3, 2)


def test_a_feature_that_may_be_the_answer_gets_a_warning():
    features = FEATURES.assign(target=np.arange(30) % 3)
    for call in (lambda: aggregate(VOTES, features), lambda: Learner(features, CLASSES, ["ann"])):
        with pytest.warns(UserWarning, match="include 'target'"):
            call()


@pytest.mark.parametrize("features", [None, FEATURES])
def test_a_single_vote(features):
    labels = aggregate(table(("000", "ann", "cat")), features).labels
    assert set(labels["label"]) == {"cat"}
    assert labels["confidence"].max() < 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([VOTES.to_numpy()], "must be a DataFrame"),
        ([VOTES.drop(columns="labeler")], "columns item, labeler and label"),
        ([VOTES[:0]], "has 0 rows"),
        ([VOTES.assign(counted=False)], "has 0 rows"),
        ([table(("a", "ann", "cat"), ("b", "ann", None))], "rows 1 have no label"),
        ([table(("a", "ann", "cat"), ("b", "ann", ""))], "rows 1 have no label"),
        ([table(("a", "ann", {"cat": 1}))], "label must be one text or number"),
        ([table(("a", "ann", []))], "name 0 classes"),
        ([VOTES.assign(question=["a", "b", None] * 14)], "a column `question` in each row"),
        ([VOTES.assign(question=["a", "b"] * 21), None, VOTES[::2]], "trusted labels a column `question`"),
        ([VOTES, FEATURES.to_numpy()], "indexed by item"),
        ([VOTES, FEATURES[1:]], "votes on the items '000'"),
        ([VOTES, pd.concat([FEATURES, FEATURES[:1]])], "'000' more than once"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        aggregate(*arguments)
