import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from support.data import CLASSES, blobs, texts, true_class, write_photos
from typer.testing import CliRunner

from crewlabel import InputError, Project, load_model
from crewlabel.cli import app
from crewlabel.models.stats.abstention import HeldOutAnswers

NAMES = [f"i{number:03}" for number in range(120)]
ITEMS, LABELS = pd.DataFrame({"item": NAMES}), {name: true_class(name) for name in NAMES}
PAGE = (Path(__file__).parents[2] / "docs/classifier.md").read_text(encoding="utf-8")


def votes_on(names, labeler="ann"):
    return pd.DataFrame({"item": names, "labeler": labeler, "question": "label", "label": map(true_class, names)})


def test_a_project_abstains_once_it_has_random_answers(create, tmp_path):
    project = create(ITEMS, features=blobs(120, noise=0.1)[0])
    project.import_votes(votes_on(NAMES[:30]))
    new, features = pd.DataFrame({"item": NAMES[:40]}), blobs(40, seed=1, noise=0.5)[0]
    with pytest.raises(InputError, match=r"needs at least \d+ more"):
        project.predict(new, features, accuracy=0.9)
    project.decide({name: LABELS[name] for name in NAMES[30:]}, sampled=True)
    found, plain = project.predict(new, features, accuracy=0.9), project.predict(new, features)
    is_sure = plain["confidence"] >= project.model().promise(0.9).threshold
    assert 0 < is_sure.sum() < 40
    assert found["label"].tolist() == np.where(is_sure, plain["label"], None).tolist()
    assert (found["source"] == np.where(is_sure, "model", "none")).all()

    project.export(tmp_path / "model.npz", "model")
    new.to_csv(tmp_path / "new.csv", index=False), np.save(tmp_path / "new.npy", features)
    words = ["predict", tmp_path / "model.npz", tmp_path / "new.csv", "--features", tmp_path / "new.npy", "--accuracy"]
    printed = CliRunner().invoke(app, [*map(str, words), "0.9"]).stdout
    assert [line.split(",")[1] or None for line in printed.splitlines()[1:]] == found["label"].tolist()


def test_the_onnx_file_comes_with_its_card_under_any_name(create, tmp_path, warned):
    project = create(questions={"size": ["small", "large"]})
    project.import_votes(votes_on(NAMES[:30]))
    (out := tmp_path / "out").mkdir()
    project.export(out / "pets.v2.onnx", "model")
    project.export(out / "folder", "model", "onnx")
    project.export(out / "card.md", "model")
    assert sorted(path.relative_to(out).as_posix() for path in out.rglob("*")) == [
        *("card.md", "folder", "folder/model.card.md", "folder/model.onnx", "pets.v2.card.md", "pets.v2.onnx")
    ]
    session = onnxruntime.InferenceSession(out / "pets.v2.onnx")
    assert session.run(["label"], {"features": np.eye(3, 8, dtype=np.float32)})[0].tolist() == CLASSES
    assert (out / "pets.v2.card.md").read_text().startswith((out / "card.md").read_text())
    assert warned[-3:] == ["Left out the question 'size': nobody has answered it yet."] * 3


def test_the_card_has_the_facts_and_no_secrets(make_project, tmp_path):
    odd = "<b>*a*|[b](c)</b> www.x.y"
    with Project.open(make_project(120, classes=[*CLASSES, odd]).folder) as project:
        project.import_votes(pd.concat([votes_on(NAMES[:30], "Zebedee"), votes_on(NAMES[:10], "Quentin")]))
        project.decide({name: LABELS[name] for name in NAMES[60:]}, sampled=True)
        project.add_machine("old", votes_on(NAMES)[["item", "label"]])
        project.export(tmp_path / "model.npz", "model")
        estimate = project.status().questions[0].estimate
    model = load_model(tmp_path / "model.npz")
    card, (value, low, high) = model.card(), model.accuracy
    for line in (
        *("| Items in the pool | 120 |", "| Votes | 40, by 2 labelers |", "| Machines | old |", "| cat | 40 |"),
        "| The owner's answers | 60 |",
        f"if it answers all | {value:.1%} ({low:.1%} to {high:.1%}), from 60 random answers |",
        f"which it learned from | {estimate.accuracy:.1%} ({estimate.low:.1%} to {estimate.high:.1%}) |",
        f"| 80% | {model.promise(0.8).threshold:.4f} | about {model.promise(0.8).coverage:.0%} |",
        f"| 99% |  | none; it needs about {model.promise(0.99).more_needed:,} more random answers |",
    ):
        assert line in card
    assert "<td>&lt;b&gt;*a*|[b](c)&lt;/b&gt; www.x.y</td>" in MarkdownIt().enable("table").render(card)
    assert not re.search(
        rb"Zebedee|Quentin|i0\d\d", card.encode() + np.load(tmp_path / "model.npz")["header"].tobytes()
    )


def test_a_model_of_several_questions_is_a_machine_for_each(create, tmp_path):
    project = create(questions={"size": ["small", "large"]})
    sizes = votes_on(NAMES[:30]).assign(question="size", label=["small", "large", "large"] * 10)
    project.import_votes(pd.concat([votes_on(NAMES[:30]), sizes]))
    project.add_machine("earlier", project.model())
    said = project.labels(machines=True)["machine_earlier"]
    assert said[:6].tolist() == ["cat", "small", "dog", "large", "bird", "large"]


def run_without_crewlabel(folder, heading, items):
    """Run the lines under a heading of the docs and those that abstain, and return their answers for the items."""
    lines, abstaining = (
        re.search(rf"### {name}\n.*?```python\n(.*?)```", PAGE, re.DOTALL)[1]
        for name in (heading, "Inputs and outputs")
    )
    barred = "import sys; sys.modules['crewlabel'] = sys.modules['onnx'] = None\n"
    asked = "labels, confidence, _ = predict(sys.argv[1:])\n"
    program = f"{barred}{lines}{asked}{abstaining}print(*answers)"
    return subprocess.check_output([sys.executable, "-I", "-c", program, *items], cwd=folder, text=True).split()


@pytest.mark.slow
def test_the_lines_in_the_docs_run_texts_without_crewlabel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Project.create("job", texts(120), CLASSES) as project:
        project.decide(LABELS, sampled=True)
        project.export("model.npz", "model")
    assert CliRunner().invoke(app, ["export", "job", "--what", "model", "-o", "model.onnx"]).exit_code == 0
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE.split("## Without crewlabel")[0], re.DOTALL)), names)
    new = [*texts(6)["text"], "Hello?", " ".join([texts(3)["text"][1]] * 400)]
    expected = list(map(str, names["model"].predict(new, accuracy=0.95)))
    assert run_without_crewlabel(tmp_path, "Texts", new) == expected
    assert {*CLASSES, "None"} == set(expected)


@pytest.mark.slow
def test_the_lines_in_the_docs_run_photos_without_crewlabel(tmp_path):
    with Project.create(tmp_path / "job", write_photos(tmp_path / "photos", 12), CLASSES) as project:
        project.decide({name: true_class(name) for name in project.items()["item"]})
        model = replace(project.model(), held_out=HeldOutAnswers(np.full(200, 0.4), np.ones(200, bool), np.ones(200)))
    model.save(tmp_path / "model.onnx")
    new = sorted(write_photos(tmp_path / "new", 15, 12).iterdir())
    (tmp_path / "new.jpg").write_bytes(new[0].read_bytes())
    expected = list(map(str, model.predict(new, accuracy=0.95)))
    assert run_without_crewlabel(tmp_path, "Photos", new) == expected
    assert set(CLASSES) <= set(expected)
