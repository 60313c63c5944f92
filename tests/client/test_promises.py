"""The answers on which a classifier's promise rests."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from support.data import CLASSES
from support.streams import Stream

from crewlabel import InputError, Project
from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.project.classifier.sample import random_samples

pytestmark = pytest.mark.slow


@pytest.fixture
def stream():
    return Stream(noise=0.45)


@pytest.fixture
def project(tmp_path, stream):
    items, features = stream.take(600)
    with Project.create(tmp_path / "job", items, CLASSES, features, on_warning=bool) as project:
        yield project


def first(stream, count, start=0):
    return stream.labels(list(stream.truth)[start : start + count])


def sample_of(project):
    with project.storage.database.reading() as tx:
        return random_samples(tx)[0]


def audit(project, stream, size):
    project.start_audit(size)
    project.answer_audit(stream.labels(project.audit_items()))


def test_the_promise_is_kept_on_new_items(create, stream):
    items, features = stream.take(600)
    project = create(items, CLASSES, features)
    project.decide(first(stream, 400), sampled=True)
    model, (new, features) = project.model(), stream.take(3000)
    truth, said = np.array(list(stream.labels(new["item"]).values())), model.predict(features, accuracy=0.95)
    assert model.accuracy.low < (model.predict(features) == truth).mean() < model.accuracy.high < 0.95
    assert (said == truth)[pd.notna(said)].mean() >= 0.95
    assert pd.notna(said).mean() == pytest.approx(model.promise(0.95).coverage, abs=0.1)
    assert pd.notna(said).mean() > 0.3


@pytest.mark.parametrize("source", ["labels", "votes", "machine"])
def test_no_answer_vouches_for_itself(tmp_path, source):
    """Labels that have nothing to do with the features can only be learned by heart."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"item": list(map(str, range(120))), "label": rng.choice(CLASSES, 120)})
    given = (
        {"items": table, "labels": "label"} if source == "labels" else {"items": table[["item"]], "classes": CLASSES}
    )
    with Project.create(tmp_path / "job", features=rng.normal(size=(120, 200)), on_warning=bool, **given) as project:
        if source == "votes":
            project.import_votes(table.assign(labeler="ann"))
        elif source == "machine":
            project.add_machine("oracle", table)
        project.decide(table.set_index("item")["label"][:80], sampled=True)
        assert project.model().accuracy.value < 0.5


def test_chosen_items_are_no_sample(project, stream):
    project.decide(first(stream, 400))
    with pytest.raises(InputError, match="63 more"):
        project.model().predict(stream.take(1)[1], accuracy=0.95)
    project.decide(first(stream, 198, 400))
    sample = sample_of(project)
    assert (len(sample.items), set(sample.weight), int(sample.known.sum())) == (600, {1}, 598)


def test_items_that_were_labelled_before_a_draw_stand_for_themselves(project, stream):
    project.decide(first(stream, 200))
    audit(project, stream, 50)
    project.decide(first(stream, 100, 200))
    sample = sample_of(project)
    assert sample.weight == pytest.approx([1] * 200 + [8] * 50)


def test_an_ordinary_addition_costs_no_promise_and_drift_does(tmp_path):
    stream = Stream()
    items, features = stream.take(200)
    with Project.create(tmp_path / "job", items, CLASSES, features, on_warning=bool) as project:
        project.decide(first(stream, 100), sampled=True)
        project.add(*stream.take(150))
        assert sample_of(project).weight == pytest.approx([2] * 100)
        audit(project, stream, 30)
        assert sample_of(project).weight.max() < 2
        project.add(*stream.take(120, unseen=60))
        model = project.model()
        assert len(model.held_out) == 130
        assert model.accuracy.low < 0.9 < model.accuracy.high
        with pytest.warns(UserWarning, match="For lack of your answer"):
            model.predict(features, accuracy=0.97)


def test_removing_the_mistakes_of_a_sample_does_not_flatter_the_model(project, stream):
    project.decide(first(stream, 200), sampled=True)
    before = project.model().held_out
    project.remove([name for name, right in zip(stream.truth, before.right, strict=False) if not right])
    assert project.model().accuracy.value == pytest.approx(before.accuracy().value, abs=0.04)


def test_additions_that_are_most_of_the_pool_count_in_full(tmp_path, stream):
    items, features = stream.take(60)
    with Project.create(tmp_path / "job", items, CLASSES, features, on_warning=bool) as project:
        project.decide(first(stream, 60))
        project.add(*stream.take(200))
        audit(project, stream, 20)
        assert sample_of(project).weight == pytest.approx([1] * 60 + [10] * 20)


def test_too_few_first_items_speak_for_no_addition(tmp_path, stream):
    items, features = stream.take(40)
    with Project.create(tmp_path / "job", items, CLASSES, features, on_warning=bool) as project:
        project.decide(first(stream, 40))
        project.add(*stream.take(200))
        assert project.model().accuracy.low < 0.2


def test_versions_are_scored_without_what_a_machine_taught_them_and_by_their_classes_ids(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"item": list(map(str, range(90))), "label": rng.choice(CLASSES, 90)})
    with Project.create(tmp_path / "job", table[["item"]], CLASSES, rng.normal(size=(90, 200))) as project:
        project.add_machine("oracle", table)
        project.publish_model()
        project.decide(table.set_index("item")["label"][:60], sampled=True)
        (accuracy,) = project.model_versions()["accuracy"]
        assert accuracy < 0.55
        project.rename_class("cat", "puss")
        project.rename_class("dog", "cat")
        assert project.model_versions()["accuracy"].tolist() == [accuracy]


def test_with_equal_weights_the_interval_is_that_of_clopper_and_pearson():
    answers = HeldOutAnswers(np.linspace(1, 0, 50), np.arange(50) < 44, np.full(50, 7.0))
    assert answers.accuracy() == pytest.approx((0.88, beta.ppf(0.025, 44, 7), beta.ppf(0.975, 45, 6)))


@pytest.mark.parametrize("weights", [[1], [1, 1, 1, 6]])
@pytest.mark.parametrize("rise", [0.06, 0.6])
def test_a_threshold_rarely_breaks_the_promise(weights, rise):
    """The chance of a mistake rises evenly as the confidence falls, so the right threshold is known."""
    rng, broken = np.random.default_rng(0), 0
    for _ in range(300):
        confidence = rng.random(500)
        right = rng.random(500) > 0.08 + rise * (1 - confidence)
        threshold = HeldOutAnswers(confidence, right, rng.choice(weights, 500) * 1.0).threshold(0.9)
        broken += 0.08 + rise * (1 - threshold) / 2 > 0.1
    assert broken <= 0.1 * 300


def test_it_says_how_many_more_answers_it_needs():
    def needed(count, wrong_every):
        return HeldOutAnswers(np.ones(count), np.arange(count) % wrong_every < wrong_every - 1, np.ones(count))

    assert needed(20, 1000).more_needed(0.95) == 43
    assert needed(63, 1000).more_needed(0.95) == 0
    more = needed(100, 50).more_needed(0.95)
    assert 50 < more < 200
    assert needed(100 + more, 50).more_needed(0.95) == 0
    assert needed(300, 10).more_needed(0.95) is None
