import pandas as pd
from support.crowds import split_crowd


def test_aggregate_reports_a_split_and_takes_the_labels_that_settle_it(invoke):
    votes, truth, _ = split_crowd()
    votes.to_csv("votes.csv", index=False)
    said = invoke("aggregate votes.csv -o labels.csv").output
    assert "The crowd is split. 5 labelers" in said
    assert "Estimated accuracy" in said
    assert (pd.read_csv("labels.csv")["label"] == truth).mean() < 0.85

    pd.DataFrame({"item": range(40), "label": truth[:40]}).to_csv("mine.csv", index=False)
    invoke("aggregate votes.csv --trusted mine.csv -o labels.csv")
    labels = pd.read_csv("labels.csv")
    assert (labels["label"] == truth).mean() > 0.9
    assert (labels["source"] == "owner").sum() == 40
