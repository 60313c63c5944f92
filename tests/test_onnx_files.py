import json
from dataclasses import asdict, replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image
from support.data import blobs
from tokenizers import Tokenizer

from crewlabel import InputError, Learner, Model, Project, load_model
from crewlabel.encoders import EncoderSpec, joined_spec, load_encoder, minilm
from crewlabel.encoders.pairs import for_pairs
from crewlabel.items.encoding import kept_encoder
from crewlabel.models.arrays import side_by_side
from crewlabel.models.classifiers import BasisClassifier, NestedClassifier, PairClassifier
from crewlabel.models.orientation import MARKS
from crewlabel.models.pooled.basis import JoinedBasis
from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.questions import QUESTION_KINDS

FEATURES, TRUTH = blobs(60)
NEW = blobs(200, seed=1, noise=0.8)[0].astype(np.float32)
WORDS = [
    "the",
    "card",
    "was",
    "lost",
    "when",
    "my",
    "transfer",
    "failed",
    ",",
    "so",
    "I",
    "paid",
    "for",
    "soup",
    "and",
    "a",
    "café",
    "au",
    "lait",
    "after",
    "football",
]


def trained(features=FEATURES, classes=("a", "b", "c"), **options):
    learner = Learner(features, classes, **options)
    for row in range(min(40, len(features))):
        learner.tell(row % 7, row, classes[row % 3])
    return learner.model()


def opened(model, folder):
    model.save(folder / "m.onnx")
    return onnxruntime.InferenceSession(folder / "m.onnx")


def assert_same(model, session, inputs, features, atol=1e-9):
    outputs = iter(session.run(None, inputs))
    for own in model.predictions(features):
        label, confidence, probabilities = next(outputs), next(outputs), next(outputs)
        np.testing.assert_allclose(probabilities, own.probabilities, atol=atol)
        np.testing.assert_allclose(confidence, own.confidence, atol=atol)
        found = [each if isinstance(each, str) else list(filter(None, each)) for each in label]
        assert found == own.answers().tolist()


def joined_bases():
    first, second = trained(FEATURES[:, :5])._classifier, trained(FEATURES[:, 1:4] ** 2)._classifier
    weights = np.vstack([first.weights, second.weights[1:]])
    return Model(
        BasisClassifier(
            JoinedBasis((first.basis, second.basis)), weights, 2.0, first.bias, np.eye(8, 3, dtype=np.float32)
        ),
        list("abc"),
    )


def nested():
    part = trained()._classifier
    return Model(NestedClassifier((part, part), np.array([[0, 1, 2, 2, 2], [-1, -1, 2, 1, 0]])), list("abcde"))


@pytest.mark.parametrize(
    "make",
    [
        trained,
        joined_bases,
        nested,
        lambda: trained(strategy="cal"),
        lambda: trained(strategy="cal", kernel="linear", ensemble="sum"),
        lambda: Model(PairClassifier(trained()._classifier, np.array([2, 1, 0])), ["a", "tie", "b"]),
    ],
    ids=["pooled", "joined", "nested", "cal", "linear", "pairs"],
)
def test_each_classifier_gives_the_same_probabilities(make, tmp_path):
    model, features = make(), NEW.copy()
    features[:30, 0] = np.resize(list(MARKS.values()), 30)
    assert_same(model, opened(model, tmp_path), {"features": features}, features)


def test_every_kind_of_question_and_their_conditions_give_the_same_answers(tmp_path):
    asked = {kind.keyword: {name: ["1", "2", "3"]} for name, kind in QUESTION_KINDS.items()}
    conditions = {name: {"label": ["a", "b"]} for name in QUESTION_KINDS}
    votes = [
        (row, "ann", name, kind.answer_of([str(TRUTH[row] + 1)]))
        for name, kind in QUESTION_KINDS.items()
        for row in np.flatnonzero(TRUTH < 2)
    ] + [(row, "ann", "label", "abc"[TRUTH[row]]) for row in range(60)]
    items = pd.DataFrame({"item": range(60)})
    with Project.create(tmp_path / "job", items, list("abc"), FEATURES, only_if=conditions, **asked) as project:
        project.import_votes(pd.DataFrame(votes, columns=["item", "labeler", "question", "label"]))
        model = project.model()
    answers = model.predict(NEW)
    assert ((answers["label"] == "c") == (answers["single_choice"] == "not applicable")).all()
    session = opened(model, tmp_path)
    assert_same(model, session, {"features": NEW}, NEW)
    assert [own.name for own in session.get_outputs()][::3] == [f"{name}/label" for name in model.questions]
    for part in model.parts:
        assert_same(part, opened(part, tmp_path), {"features": NEW}, NEW)


def test_the_metadata_has_the_classes_and_the_thresholds_that_can_be_promised(tmp_path):
    confidence = np.linspace(0.5, 1, 300)
    model = replace(trained(classes=["é", 2, "c"]), held_out=HeldOutAnswers(confidence, confidence > 0.8, np.ones(300)))
    metadata = opened(model, tmp_path).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == ["é", "2", "c"]
    assert json.loads(metadata["thresholds"]) == {str(own): model.promise(own).threshold for own in (0.8, 0.9, 0.95)}
    with pytest.raises(InputError, match="is for ONNX Runtime"):
        load_model(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    "spec",
    [
        EncoderSpec("hf:some/model", "float32", "text@1", 8),
        for_pairs(EncoderSpec("minilm", "int8", "", 384)),
        pytest.param(EncoderSpec("minilm", "int8", minilm.REVISION, 384), marks=pytest.mark.slow),
    ],
)
def test_an_encoder_that_it_cannot_hold_is_left_out_with_a_warning(spec, tmp_path):
    with pytest.warns(UserWarning, match="cannot hold .* so it takes features"):
        session = opened(replace(trained(), encoder=asdict(spec)), tmp_path)
    assert [own.name for own in session.get_inputs()] == ["features"]
    assert "so it takes features" in (tmp_path / "m.card.md").read_text()


def with_encoders(names, inputs):
    """A model of these encoders that was trained on the inputs, and their features."""
    parts = [load_encoder(name).spec for name in names]
    features = side_by_side([kept_encoder(part, None).encode(inputs) for part in parts])
    return replace(trained(features), encoder=asdict(joined_spec(parts))), features


@pytest.mark.parametrize(
    ("names", "files"), [(["minilm"], 1), pytest.param(["minilm", "e5", "mpnet"], 2, marks=pytest.mark.slow)]
)
def test_texts_of_any_length_in_one_padded_batch(names, files, tmp_path):
    rng = np.random.default_rng(0)
    texts = [
        " ".join(rng.choice(WORDS, count))
        for count in ((1, 9, 254, 255, 504, 505, 1200) if files == 1 else (9, 383, 600))
    ]
    texts += [" ", "Ends in [PAD]", "<pad> 日本語 [SEP]"]
    model, features = with_encoders(names, texts)
    session, inputs = opened(model, tmp_path), {}
    for own in session.get_inputs():
        tokenizer = Tokenizer.from_file(str(tmp_path / f"m.{own.name}.json"))
        inputs[own.name] = [each.ids for each in tokenizer.encode_batch(texts)]
    assert len(inputs) == files
    assert_same(model, session, inputs, features, atol=1e-5)


def noise(*sizes):
    rng = np.random.default_rng(0)
    return [Image.fromarray(rng.integers(256, size=(6, 9, 3), dtype=np.uint8)).resize(size) for size in sizes]


@pytest.mark.slow
@pytest.mark.parametrize("names", [["dinov2"], ["siglip2"]])
def test_photos_of_any_size_and_shape(names, tmp_path):
    photos = noise((256, 256), (613, 411), (40, 55), (900, 300), (100, 230), (260, 380))[
        : 6 if names == ["dinov2"] else 3
    ]
    model, features = with_encoders(names, photos)
    assert_same(model, opened(model, tmp_path), {"photos": list(map(np.asarray, photos))}, features, atol=1e-5)


@pytest.mark.slow
def test_videos(tmp_path):
    videos = [noise((96, 64), (96, 64)), noise((50, 70)), noise((64, 64))]
    model, features = with_encoders(["dinov2-frames"], videos)
    assert_same(model, opened(model, tmp_path), {"videos": list(map(np.stack, videos))}, features, atol=1e-5)


@pytest.mark.slow
def test_sounds(tmp_path):
    times = [np.arange(count) / 16_000 for count in (900, 20_001, 480_003)]
    sounds = [np.sin(own * 2000 * (1 + own)).astype(np.float32) / 9 for own in times]
    model, features = with_encoders(["whisper"], sounds)
    assert_same(model, opened(model, tmp_path), {"sounds": sounds}, features, atol=1e-5)
