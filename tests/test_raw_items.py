import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.item_samples import SAMPLES
from support.judging import chat
from support.texts import CLASSES, right_votes, texts_in

from crewlabel import InputError, Project
from crewlabel.project.folder.storage import ProjectStorage

TEXTS = texts_in("english")


def trained(folder, items, **options):
    """A project's model, and the features that the project has given to its items."""
    with Project.create(folder / "job", items, **options) as project:
        names, classes = project.items()["item"], project.status().questions[0].classes
        project.import_votes(pd.DataFrame({"item": names, "labeler": "ann", "label": np.resize(classes, len(names))}))
        model = project.model()
    with ProjectStorage(folder / "job") as storage:
        return model, storage.vectors.read(np.arange(len(names)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with Project.create(tmp_path_factory.mktemp("texts") / "job", TEXTS, CLASSES) as project:
        project.import_votes(right_votes(TEXTS))
        return project.model()


@pytest.mark.parametrize(
    "kind",
    [
        "text",
        "conversation",
        "pair",
        "photo",
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("photo-pair", "sound", "video")),
    ],
)
def test_raw_items_get_the_features_that_the_project_gives(tmp_path, kind):
    items = SAMPLES[kind](tmp_path)
    model, features = trained(tmp_path, items, **({} if "pair" in kind else {"classes": CLASSES}))
    if isinstance(items, Path):
        paths = sorted(items.rglob("*.*"))
        forms = [paths, list(map(str, paths)), pd.DataFrame({"file": paths}), [path.read_bytes() for path in paths]]
    else:
        forms = [items, items.to_dict("records")]
        forms += [items[name] for name in ("text", "messages") if name in items]
    for given in forms:
        np.testing.assert_allclose(model.features_of(given), features, atol=1e-6)
    assert model.predict(forms[0]).tolist() == model.predict(features).tolist()
    if kind == "photo":
        assert (model.features_of([Image.open(path) for path in paths]) == features).all()
        with pytest.raises(InputError, match=r"Item 1 .* cannot be read \('gone.jpg'\)"):
            model.predict([paths[0], "gone.jpg"])
        with pytest.raises(InputError, match=r"Item 1 .* is no photo"):
            model.predict([paths[0], None])
    if kind == "pair":
        with pytest.raises(InputError, match=r"Item 0 .* is no pair"):
            model.predict(["Yes"])


def test_joined_encoders_give_the_features_that_the_project_gives(tmp_path):
    model, features = trained(tmp_path, TEXTS[:3], classes=CLASSES, encoder="minilm+e5")
    np.testing.assert_allclose(model.features_of(TEXTS["text"][:3]), features, atol=1e-6)


def test_shown_columns_are_read_with_the_text(tmp_path):
    items = TEXTS[:3].assign(channel=["mail", None, "chat"], hidden="x")
    model, features = trained(tmp_path, items, classes=CLASSES, show_columns=["channel"])
    np.testing.assert_allclose(model.features_of(items), features, atol=1e-6)
    np.testing.assert_allclose(
        model.features_of([{"text": items["text"][1], "channel": None}])[0], features[1], atol=1e-6
    )
    for given in (items["text"], items.drop(columns="channel")):
        with pytest.raises(InputError, match="columns 'channel'"):
            model.predict(given)


def test_every_kind_of_list_gives_an_answer_for_each_item_in_its_place(model):
    texts = ["A late goal won the match.", "The soup needs salt.", "A late goal won the match."]
    features = model.features_of(texts)
    for given in (texts, tuple(texts), iter(texts), np.array(texts), pd.Series(texts, [7, 3, 7]), features.tolist()):
        assert model.predict(given).tolist() == ["sport", "food", "sport"]
    mixed = [
        texts[0],
        chat("Is the soup hot?", "Yes, with bread."),
        {"text": texts[0]},
        {"messages": chat("Rice?", "Cake.")},
    ]
    assert model.predict(mixed).tolist() == ["sport", "food"] * 2
    assert model.predict(pd.DataFrame(features)).tolist() == ["sport", "food", "sport"]
    assert (model.predict([]).shape, model.predict_proba([]).shape) == ((0,), (0, 2))


def test_a_text_is_never_a_path(model, tmp_path):
    before = model.features_of([str(path := tmp_path / "note.txt")])
    path.write_text("The soup needs salt.")
    assert (model.features_of([str(path)]) == before).all()


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ("my card is lost", r"give \[item\]"),
        ({"text": "my card is lost"}, r"give \[item\]"),
        (None, "must be a list"),
        (["fine", ""], "Item 1 .* is empty"),
        (pd.Series(["fine", None]), "Item 1 .* is a"),
        (pd.DataFrame({"text": ["fine", None]}), "Item 1 .* is empty"),
        (["fine", Path("note.txt")], "Item 1 .* Give a text"),
        (["fine", "half \ud83d"], "Item 1 .* half a character"),
        (["fine", []], "Item 1 .* is no conversation"),
        (["fine", [{"who": "ann"}]], "line 1 has no conversation"),
        (chat("Hi", "Yes?"), r"One conversation is given as \[messages\]"),
        ([{"a": "Yes", "b": "No"}], "the model reads `text`"),
        (np.ones((2, 5)), "have 5 columns"),
    ],
)
def test_a_bad_item_is_named(model, items, message):
    with pytest.raises(InputError, match=message):
        model.predict(items)


def test_loading_and_predicting_import_no_server_and_no_database(model, tmp_path):
    model.save(tmp_path / "model.npz")
    script = "import sys, crewlabel; print(*crewlabel.load_model(sys.argv[1]).predict(['I like soup.']), *sys.modules)"
    label, *modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model.npz"], text=True).split()
    unwanted = ("fastapi", "starlette", "uvicorn", "sqlalchemy", "alembic", "psycopg")
    unwanted += tuple(f"crewlabel.{name}" for name in ("store", "project", "web", "worker", "client"))
    assert (label, [name for name in modules if name.startswith(unwanted)]) == ("food", [])
