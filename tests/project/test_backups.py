import json
import threading
import zipfile

import pytest
from support.crew import (
    add_items,
    at_once,
    crowd_with_a_contrarian,
    join,
    live_votes,
    table_of,
    vote_rightly,
    worker_of,
)
from support.data import true_class, write_items, write_photos

from crewlabel.errors import InputError
from crewlabel.project.exchange.tables import TABLES
from crewlabel.project.folder.backups import back_up, restore
from crewlabel.project.folder.checking import check
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items import adding_uploads
from crewlabel.project.labelers.invitations import identify, invite
from crewlabel.project.labelers.pausing import read_report
from crewlabel.project.review import auditing
from crewlabel.project.settings.classes import rename_class


def tables(project):
    found = [table_of(project, what).whole() for what in TABLES]
    return [table.to_csv() for table in (*found, table_of(project, "labels", audit=1).whole())], read_report(
        project, "bad"
    )


def test_a_project_moves_whole_to_the_other_database_and_goes_on(make_project, database_url, postgres, tmp_path):
    project = make_project(90, settings={"price": "0.1"})
    ann, *_ = crowd_with_a_contrarian(project)
    auditing.start_audit(project, worker_of(project), 5)
    auditing.answer_audit(
        project, {item.name: {"label": true_class(item.name)} for item, _ in auditing.open_sample(project)}
    )
    rename_class(project, None, "cat", "kitten")
    token = invite(project, ["ann"])[0].token
    before = tables(project)
    assert back_up(project, tmp_path / "copy.zip") == []
    restore(tmp_path / "copy.zip", tmp_path / "new", None if database_url else postgres.new_database())
    with ProjectStorage(tmp_path / "new") as restored:
        assert (tables(restored), identify(restored, token).name) == (before, "ann")
        vote_rightly(restored, ann, 3)
        assert len(live_votes(restored)) == len(live_votes(project)) + 3


def test_a_backup_is_consistent_while_people_vote(make_project, tmp_path):
    project, done = make_project(300), threading.Event()
    crew = join(project, "a", "b", "c")

    def act(who):
        while who in crew and not done.is_set():
            vote_rightly(project, who, 1)
        try:
            for number in range(3 * (who is None)):
                vote_rightly(project, crew[0], 1)
                back_up(project, tmp_path / f"{number}.zip")
        finally:
            done.set()

    at_once(act, [*crew, None])
    for number in range(3):
        restore(tmp_path / f"{number}.zip", tmp_path / f"new{number}")
        with ProjectStorage(tmp_path / f"new{number}") as restored:
            assert set(live_votes(restored)) <= set(live_votes(project))  # which also checks the counts


def test_uploaded_photos_come_along(project_maker, tmp_path):
    project, upload = project_maker(3, photos=True), "0123abcd"
    for path in (*write_photos(tmp_path / "more", 4, 3).iterdir(), write_items(tmp_path / "in", 4, 3)[1]):
        path.rename(adding_uploads.upload_of(project, upload).path_for(path.name))
    adding_uploads.add_uploaded(project, adding_uploads.upload_of(project, upload))
    (tmp_path / "link").symlink_to(project.folder)
    assert add_items(project, tmp_path / "link/uploads" / upload, write_items(tmp_path / "again", 4, 3)[1]).known == 1
    assert back_up(project, tmp_path / "copy.zip")[0].startswith("3 items' files are not in the project's folder")
    (project.folder / "uploads").rename(tmp_path / "gone")
    restore(tmp_path / "copy.zip", tmp_path / "new")
    with ProjectStorage(tmp_path / "new") as restored:
        assert check(restored).problems == []


@pytest.mark.parametrize(
    ("about", "without", "message"),
    [
        ({"database": 99}, "", "Upgrade crewlabel"),
        ({}, "tables/votes.jsonl", "not a whole backup"),
        ({"uploads": {"0": "../../x"}}, "", "outside the project"),
    ],
)
def test_a_bad_backup_leaves_nothing_behind(project_maker, tmp_path, about, without, message):
    back_up(project_maker(3), tmp_path / "copy.zip")
    with zipfile.ZipFile(tmp_path / "copy.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        bad.writestr("backup.json", json.dumps(json.loads(good.read("backup.json")) | about))
        for name in set(good.namelist()) - {"backup.json", without}:
            bad.writestr(name, good.read(name))
    with pytest.raises(InputError, match=message):
        restore(tmp_path / "bad.zip", tmp_path / "new")
    assert not (tmp_path / "new").exists()
