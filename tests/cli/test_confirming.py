"""`items --do confirm` shows the labels that it makes the owner's own, and passes over mere guesses."""

from support.crew import join, labels_of, refit, vote_rightly
from support.data import CLASSES
from typer.testing import CliRunner

from crewlabel.cli import app, browsing, terminal


def test_the_labels_are_listed_before_the_question_and_no_guess_is_taken(project_maker, tmp_path, monkeypatch):
    project = project_maker(30, classes=[*CLASSES, *"abcde"])
    vote_rightly(project, *join(project, "ann"), 1)
    refit(project)
    before = labels_of(project).set_index("item")
    for module in (terminal, browsing):
        monkeypatch.setattr(module, "can_ask", lambda: True, raising=False)
    result = CliRunner().invoke(app, ["items", str(tmp_path / "project0"), "--do", "confirm"], input="y\n")
    listed, outcome = result.output.split("Apply confirm to 30 items?")

    own = labels_of(project).query("source == 'owner'")
    assert before.loc[own["item"], "confidence"].min() >= 0.3
    assert f"{30 - len(own)} items had no good guess yet" in outcome
    assert set(zip(own["item"], own["label"], strict=True)) <= {tuple(row.split()[:2]) for row in listed.splitlines()}
