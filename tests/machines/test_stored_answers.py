"""A language model's answers, failures and draft, through a migration and a backup, on both databases."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from support.chat_server import DROP, completion
from support.mock_judge import by_quality, pairs, winners

from crewlabel import Project

pytestmark = pytest.mark.slow
FORMAT_12 = Path(__file__).parents[1] / "release/stored/folder1-database12-backup1-model3/backup.zip"


def without_an_answer_on_item_1(name, content):
    if name != "tables/predictions.jsonl":
        return content
    rows = map(json.loads, content.splitlines())
    return "\n".join(json.dumps(row | {"scores": ""} if row["machine"] == row["item"] == 1 else row) for row in rows)


def test_a_machine_from_before_causes_were_stored_can_be_asked_again(tmp_path, endpoint, database_url):
    with ZipFile(FORMAT_12) as old, ZipFile(tmp_path / "old.zip", "w") as changed:
        for name in old.namelist():
            changed.writestr(name, without_an_answer_on_item_1(name, old.read(name)))
    endpoint.answer = lambda _: completion('{"answer_1": "dog", "answer_2": []}')
    with Project.restore(tmp_path / "old.zip", tmp_path / "job", database=database_url, on_warning=bool) as project:
        assert project.machine_failures("mock").to_numpy().tolist() == [["i001.jpg", "the cause was not recorded"]]
        status = project.run_machine("mock", again="unanswered")
    assert (status.unanswered, status.outdated, status.usage.asked, len(endpoint.requests)) == (0, 0, 2, 1)
    assert status.usage.cost == pytest.approx(3 * 110e-6)


def test_a_backup_keeps_them_and_a_fresh_copy_asks_nothing_by_itself(tmp_path, endpoint, database_url):
    endpoint.answer = lambda request: DROP if len(endpoint.requests) == 1 else by_quality(request)
    with Project.create(tmp_path / "job", pairs(4), encoder="none", on_warning=bool) as project:
        project.add_machine("judge", llm="tiny", endpoint="mock")
        trial = project.machine_trial("judge")
        project.decide(winners(4))
        project.try_instructions("judge", "Be fair.", wait=False)
        project.backup(tmp_path / "backup.zip")
    with Project.restore(tmp_path / "backup.zip", tmp_path / "copy", votes=False, on_warning=bool) as copy:
        assert copy.status().machines[0].waiting == 0
        assert copy.machine_trial("judge").equals(trial)
    with Project.restore(tmp_path / "backup.zip", tmp_path / "again", database=database_url, on_warning=bool) as again:
        again.run_machine("judge")
        assert [(own.current, own.draft) for own in again.compare_instructions("judge").scores] == [(4, 4)]
        again.adopt_instructions("judge")
        assert again.machine_trial("judge")["label"].tolist() == list(winners(4).values())
        assert (again.check().problems, len(endpoint.requests)) == ([], 7 + 2 + 8)
