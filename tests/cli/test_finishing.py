from pathlib import Path

import pandas as pd
from support.data import texts, true_class
from typer.testing import CliRunner

from crewlabel.cli import app


def test_the_queue_works_through_files_and_the_labels_can_be_checked(invoke):
    texts(150).to_csv("items.csv", index=False)
    invoke("init job --items items.csv --classes cat,dog,bird --set target=0.9")
    assert "Alone: about" in invoke("finish job -o next.csv --count 30").stdout
    said, n_unsure = "", 1
    while "have certificate 1" not in said:
        sheet = pd.read_csv("next.csv")
        assert sheet["text"].str.startswith("Note").all()
        labels = ["?"] * n_unsure + sheet["item"][n_unsure:].map(true_class).tolist()
        sheet.assign(label=labels).to_csv("next.csv", index=False)
        said, n_unsure = invoke("finish job --answers next.csv -o next.csv --count 30").stdout, 0
    invoke("certificate job -o certificate.html")
    invoke("certificate job -o certificate.json")
    assert "could not tell 1." in Path("certificate.html").read_text()
    for name in ("labels.csv", "labels.parquet", "labels.jsonl"):
        invoke(f"export job -o {name}")
        assert "holds exactly" in invoke(f"check {name} --certificate certificate.json").stdout
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace(",cat,", ",dog,", 1))
    assert CliRunner().invoke(app, ["check", "labels.csv", "--certificate", "certificate.json"]).exit_code == 1


def test_an_audits_sample_has_the_texts_and_its_result_the_recall(invoke):
    texts(30).to_csv("items.csv", index=False)
    invoke("init job --items items.csv --classes cat,dog,bird")
    invoke("audit job --start 30 -o sample.csv")
    sheet = pd.read_csv("sample.csv")
    assert sheet["text"].str.startswith("Note").all()
    sheet.assign(label=sheet["item"].map(true_class).replace("bird", "dog")).to_csv("sample.csv", index=False)
    said = invoke("audit job --answers sample.csv").stdout
    assert "dog: precision 100.0% right" in said
    assert "dog: recall 50.0% right" in said
