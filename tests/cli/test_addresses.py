"""The commands of a project, given its server's address in place of its folder."""

import re
from pathlib import Path

import pandas as pd
import pytest
import typer.main
from support.data import CLASSES, blobs, true_class, write_items
from support.servers import serving_on_demand

from crewlabel import InputError, Project
from crewlabel.cli import app

NAMES = [f"i{number:03}" for number in range(30)]
LINES = """
settings @ budget=500
import @ votes.csv
imports @ --undo 1
import @ votes.csv
add @ more/items.csv --features more/features.npy
remove @ i031
additions @ --dismiss 1
publish @
versions @ --use 1
predict-tokens @
webhooks @
changed-labels @ --cursor-file cursor.txt
machine @ add guess --predictions guesses.csv --dry-run
machine @ add guess --predictions guesses.csv
examples @ cat i000
items @ --label dog --order name --limit 3
columns @
encoder @
clusters @
invite @ dee
revoke @ dee
crowd @
pause @ bob
resume @ bob
evidence @ ann
report @ --what agreement
stop @
reopen @
export @ --what labelers
predict @ more/items.csv --features more/features.npy
audit @ --start 5 -o sample.csv
audit @ --abandon
settings @ target=0.5
finish @ --answers guesses.csv
classes @ --add fox
question @ size S,L
question @ why --kind written
written @
leanings @
backup @ -o backup.zip
check @
"""
WITHOUT_PROJECT = {"demo", "init", "serve", "aggregate", "clean", "study", "restore", "workspace"}


@pytest.fixture
def job(tmp_path):
    rows = [(name, labeler, true_class(name)) for name in NAMES[:20] for labeler in ("ann", "bob", "cy")]
    pd.DataFrame(rows, columns=["item", "labeler", "label"]).to_csv(tmp_path / "votes.csv", index=False)
    (tmp_path / "guesses.csv").write_text("item,label\ni020,cat\ni021,dog\n")
    write_items(tmp_path / "more", 33, first=30)
    with Project.create(tmp_path / "job", pd.DataFrame({"item": NAMES}), CLASSES, blobs(30)[0]) as project:
        yield project


def test_each_command_prints_the_same_for_an_address_as_for_a_folder(invoke, job, monkeypatch):
    def printed(place):
        """Without links, times, and what depends on the draw of a sample."""
        Path("cursor.txt").unlink(missing_ok=True)
        outputs = [invoke(line.replace("@", place)).stdout for line in LINES.strip().splitlines()]
        return [re.sub(r"http\S+|\d{4}-\S+|\d\d:\d\d\S*|Proved for.*|Alone: .*", "", text) for text in outputs]

    monkeypatch.setenv("CREWLABEL_TOKEN", job.owner_link().rpartition("/")[2])
    job.backup("copy.zip")
    Project.restore("copy.zip", Path("copy", "job")).close()
    with serving_on_demand(job.storage) as server:
        assert printed(server.url) == printed("copy/job")
        assert "60 votes" in invoke(f"status {server.url}").stdout
        with pytest.raises(InputError, match="no certificate"):
            invoke(f"certificate {server.url}")
    tried = {line.split()[0] for line in LINES.strip().splitlines()} | {"status", "certificate"}
    assert tried == set(typer.main.get_command(app).commands) - WITHOUT_PROJECT


def test_an_address_needs_a_token_and_its_remedies_name_options(invoke, job, monkeypatch):
    monkeypatch.delenv("CREWLABEL_TOKEN", raising=False)
    with serving_on_demand(job.storage) as server:
        with pytest.raises(InputError, match="Put the token in CREWLABEL_TOKEN"):
            invoke(f"status {server.url}")
        link = job.owner_link()
        Path("odd.csv").write_text("item,who,label\ni000,ann,cat\ni000,bo,dog\ni001,ann,cat\ni001,bo,cat\n")
        with pytest.raises(InputError, match="--column labeler=who"):
            invoke(f"import {link} odd.csv")
        assert link.rpartition("/")[2] not in invoke(f"import {link} votes.csv").output
        with pytest.raises(InputError, match="for a folder only"):
            invoke(f"export {link} --cluster tcp://127.0.0.1:1")
