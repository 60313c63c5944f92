import pandas as pd
from support.data import texts, true_class, write_items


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
