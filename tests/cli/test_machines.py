from pathlib import Path

import pandas as pd
import pytest
from support.chat_server import DROP, rightly, verdict
from support.data import texts, true_class, write_items
from typer.testing import CliRunner

from crewlabel import Project
from crewlabel.cli import app


def test_predictions_in_a_project_and_without_one(invoke, tmp_path):
    items, features = write_items(tmp_path / "in", 60)
    right = pd.read_csv(items).assign(label=lambda table: table["item"].map(true_class))
    right.replace("bird", "dog").to_csv("gpt.csv", index=False)
    right[:45].assign(labeler=["ann", "bob", "cy", "dan", "eve"] * 9).to_csv("votes.csv", index=False)
    invoke(f"init job --items {items} --features {features} --classes cat,dog,bird")
    assert "not checked by people yet" in invoke("machine job add gpt --predictions gpt.csv").stdout
    invoke("import job votes.csv")
    assert "takes bird for dog" in invoke("machine job").stdout
    assert "Machine gpt" in invoke("status job").stdout
    invoke("export job --machines -o labels.csv")
    assert set(pd.read_csv("labels.csv")["machine_gpt"]) == {"cat", "dog"}
    assert "No machines yet" in invoke("machine job remove gpt").stdout

    assert "Machine gpt: 60 answers" in invoke("aggregate votes.csv --predictions gpt.csv -o labels.csv").stderr
    assert pd.read_csv("labels.csv")["source"].value_counts().to_dict() == {"crowd": 45, "model": 15}


def test_a_language_model_has_a_trial_and_then_a_limit(invoke, endpoint):
    texts(30).to_csv("items.csv", index=False)
    invoke("init job --items items.csv --classes cat,dog,bird --encoder none")
    said = invoke("machine job add gpt --llm tiny --endpoint mock --prices 2 10 --describe 'cat=it purrs'").stdout
    assert said.count("(85%)") == 20
    assert "100,000 tokens per thousand items, which cost 0.28" in said
    assert "it purrs" in endpoint.requests[0]["messages"][0]["content"]
    assert "asked about 25 of 25 items" in invoke("machine job run gpt --limit 25").stdout


def test_new_instructions_are_tried_and_adopted_and_a_failure_is_asked_again(invoke, endpoint):
    def answer(request):
        is_told = "Look closely" in request["messages"][0]["content"]
        return rightly(request) if is_told else verdict("cat", "It \x1b[31mpurrs.")

    texts(9).to_csv("items.csv", index=False)
    Path("new.txt").write_text("Look closely.")
    invoke("init job --items items.csv --classes cat,dog,bird --encoder none")
    endpoint.answer = lambda request: DROP if len(endpoint.requests) == 1 else answer(request)
    said = invoke("machine job add gpt --llm tiny --endpoint mock --reasons --effort low --max-tokens 500").stdout
    assert (said.count("cat (85%); It [31mpurrs."), "No answer on 1 item" in said) == (8, True)
    assert (endpoint.requests[0]["reasoning_effort"], endpoint.requests[0]["max_tokens"]) == ("low", 500)
    assert "its reply was lost" in invoke("machine job failures gpt").stdout
    assert "No answer" not in invoke("machine job run gpt --again unanswered").stdout

    with Project.open("job") as project:
        project.decide({name: true_class(name) for name in texts(9)["item"]})
    tried = invoke("machine job try gpt --instructions new.txt").stdout
    assert "of 9 items, the current instructions get 3 right and the new ones 9. They mend 6 and break 0." in tried
    assert tried.startswith(invoke("machine job compare gpt").stdout)
    invoke("machine job adopt gpt")
    assert invoke("machine job compare gpt").stdout == "Current instructions:\n  Look closely.\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("try gpt", "Name their file"),
        ("try gpt --instructions missing.txt", "Cannot read the instructions"),
        ("run gpt --no-reasons", "does not take these options"),
        ("add gpt --again outdated", "does not take these options"),
    ],
)
def test_options_that_do_not_fit_are_refused(arguments, said):
    assert said in str(CliRunner().invoke(app, ["machine", "job", *arguments.split()]).exception)
