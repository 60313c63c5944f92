import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.data import blobs

from crewlabel import InputError, Learner, Model, load_model
from crewlabel.library.model import model_bytes, model_from_bytes
from crewlabel.models.stats.abstention import NO_ANSWERS, HeldOutAnswers

FEATURES, TRUTH = blobs(40)


def trained(**options):
    learner = Learner(FEATURES, np.array([10, 20, 30]), **options)
    for row in range(24):
        learner.tell(row % 7, row, 10 + 10 * TRUTH[row])
    return learner.model()


@pytest.fixture
def path(tmp_path):
    trained().save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize(
    "options", [{}, {"strategy": "cal"}, {"strategy": "cal", "kernel": "linear", "ensemble": "sum"}]
)
def test_a_loaded_model_predicts_as_the_saved_one(tmp_path, options):
    model, (new, truth) = trained(**options), blobs(30, seed=1)
    model.save(tmp_path / "model.npz")
    loaded = load_model(str(tmp_path / "model.npz"))
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new), atol=1e-6)
    assert (loaded.predict(new) == 10 + 10 * truth).mean() > 0.85


def test_a_newer_format_is_refused_by_name(path):
    rewrite(path, lambda header, _: header.update(crewlabel_model=99))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_model(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_text(""),
        lambda path: rewrite(path, lambda _, arrays: arrays.update(array0=np.array([{}], dtype=object))),
        lambda path: rewrite(path, lambda _, arrays: arrays.update(array2=np.ones((2, 2)))),
        lambda path: rewrite(path, lambda header, _: header["value"][0][0].update(part="Popen")),
    ],
    ids=["cut off", "empty", "a pickle", "wrong shape", "unknown part"],
)
def test_a_damaged_file_is_refused(path, damage):
    damage(path)
    with pytest.raises(InputError, match="not a whole model file"):
        load_model(path)


@pytest.mark.parametrize("options", [{}, {"strategy": "cal"}])
def test_an_item_alone_gets_what_it_gets_in_a_batch(options):
    model, new = trained(**options), blobs(50, seed=1, noise=1)[0]
    alone = np.vstack([model.predict_proba(new[row : row + 1]) for row in range(50)])
    np.testing.assert_allclose(alone, model.predict_proba(new), atol=1e-10, rtol=0)


def held_out(count, wrong_below):
    """Random answers whose confidence is spread evenly from a half to 1."""
    confidence = np.linspace(0.5, 1, count)
    return HeldOutAnswers(confidence, confidence >= wrong_below, np.ones(count))


def test_it_abstains_below_the_threshold_also_after_loading():
    model = model_from_bytes(model_bytes(replace(trained(), held_out=held_out(500, 0.8))))
    new = blobs(60, seed=1, noise=1)[0]
    threshold, coverage, more_needed = model.promise(0.95)
    is_sure = model.predict_proba(new).max(axis=1) >= threshold
    assert 0 < is_sure.sum() < 60
    assert model.predict(new, accuracy=0.95).tolist() == np.where(is_sure, model.predict(new), None).tolist()
    assert (threshold, coverage, more_needed) == (pytest.approx(0.8, abs=0.02), pytest.approx(0.4, abs=0.04), 0)
    assert model.accuracy.low < model.accuracy.value == 0.4 < model.accuracy.high


@pytest.mark.parametrize("answers", [NO_ANSWERS, held_out(20, 0)])
def test_too_few_random_answers_are_an_error_that_says_how_many_more(answers):
    with pytest.raises(InputError, match=f"at least {answers.more_needed(0.95)} more. Give them in an audit"):
        replace(trained(), held_out=answers).predict(FEATURES, accuracy=0.95)


def test_a_poor_model_abstains_on_everything_and_says_why():
    with pytest.warns(UserWarning, match="must get better first.*abstains on every item"):
        assert replace(trained(), held_out=held_out(500, 2)).predict(FEATURES, accuracy=0.95).tolist() == [None] * 40


@pytest.mark.parametrize(
    ("accuracy", "message"), [(95, "give 0.95"), (1, "between"), (0, "between"), (np.nan, "between"), ("0.9", "number")]
)
def test_an_impossible_accuracy_is_refused(accuracy, message):
    for use in (lambda: trained().predict(FEATURES, accuracy=accuracy), lambda: trained().promise(accuracy)):
        with pytest.raises(InputError, match=message):
            use()


def test_a_model_of_features_says_that_it_cannot_read_texts():
    with pytest.raises(InputError, match=r"no encoder for raw items\. Give 8 numbers"):
        trained().predict(["my card is lost"])


def test_several_questions_give_a_column_each_and_survive_the_file():
    first = trained()
    second = replace(first, question="size", classes=["s", "m", "l"], held_out=held_out(500, 0.8))
    both = model_from_bytes(model_bytes(Model.joined([first, second])))
    new = pd.DataFrame(np.eye(3, 8), index=list("xyz"))
    assert both.predict(new).to_dict() == {"label": {"x": 10, "y": 20, "z": 30}, "size": {"x": "s", "y": "m", "z": "l"}}
    assert list(both.predict_proba(new)) == list(both.predict([])) == both.questions == ["label", "size"]
    assert (first.parts, both.parts[0].accuracy, both.part("size").accuracy) == ((first,), None, second.accuracy)
    with pytest.raises(InputError, match="Name one"):
        both.promise(0.9)
    with pytest.raises(InputError, match="one for each question"):
        Model.joined([both, first])
    with pytest.raises(InputError, match="different features"):
        Model.joined([first, replace(second, shown_columns=["channel"])])


def test_a_conditional_question_agrees_with_the_earlier_one():
    first = trained()
    # By its own classifier, the question does not apply exactly where it is asked.
    only_if = {"question": "label", "classes": [10], "otherwise": ["n/a"]}
    second = replace(first, question="size", classes=["n/a", "m", "l"], only_if=only_if)
    label, size = Model.joined([first, second]).predictions(FEATURES)
    assert ((label.answers() == 10) == (size.answers() != "n/a")).all()
    assert (size.confidence == size.probabilities[np.arange(40), size.label]).all()
