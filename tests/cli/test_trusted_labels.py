"""The commands that take the owner's labels pass on how those were chosen, and read them in the named encoding."""

import numpy as np
import pandas as pd
import pytest
from support.choices import stored_choices

from crewlabel import InputError, aggregate
from crewlabel.models.votes import Choice


def test_import_stores_the_choice(invoke, tmp_path):
    (tmp_path / "items.csv").write_text("item,text\na,one\nb,two\nc,three\n")
    invoke("init job --items items.csv --classes x,y --encoder none")
    for item, option in [("a", ""), ("b", "--sampled"), ("c", "--picked")]:
        (tmp_path / "mine.csv").write_text(f"item,label\n{item},x\n")
        invoke(f"import job mine.csv --trusted {option}")
    assert stored_choices(tmp_path / "job") == [Choice.UNKNOWN, Choice.BLIND, Choice.PICKED]


def test_aggregate_estimates_as_the_library_does_for_that_choice(invoke, tmp_path):
    names, rng = [f"i{number}" for number in range(200)], np.random.default_rng(0)
    said = np.where(rng.random((3, 200)) < 0.9, ["x", "y"] * 100, ["y", "x"] * 100)
    votes = pd.DataFrame({"item": names * 3, "labeler": np.repeat(["ann", "bo", "cy"], 200), "label": said.ravel()})
    mine = pd.DataFrame({"item": names[:30], "label": "x"})
    votes.to_csv(tmp_path / "votes.csv", index=False)
    mine.to_csv(tmp_path / "mine.csv", index=False)
    estimates = {way: str(aggregate(votes, trusted=mine, **{way: True}).estimate) for way in ("picked", "sampled")}
    assert estimates["picked"] != estimates["sampled"]
    for way, estimate in estimates.items():
        assert estimate in invoke(f"aggregate votes.csv --trusted mine.csv --{way}").stderr
    with pytest.raises(InputError, match="Only your own labels"):
        invoke("aggregate votes.csv --picked")


def test_aggregate_reads_all_its_tables_in_the_named_encoding(invoke, tmp_path):
    tables = {
        "votes": "item,labeler,label\na,ann,猫\nb,ann,犬\nc,ann,犬\n",
        "mine": "item,label\nb,猫\n",
        "model": "item,label\na,猫\nb,猫\nc,犬\n",
    }
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_bytes(text.encode("iso2022_jp"))
    invoke("aggregate votes.csv --trusted mine.csv --predictions model.csv --encoding iso2022_jp -o out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["label"].tolist() == ["猫", "猫", "犬"]
