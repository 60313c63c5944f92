import json
import shutil
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from sqlalchemy import BigInteger, exc, text
from support.schemas import schema_of
from support.stored import contents, everything

from crewlabel import CrewlabelError
from crewlabel.project.folder.checking import check
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import dumping, versions
from crewlabel.store.engine.database import Database
from crewlabel.store.schema import metadata

RELEASED = Path(__file__).parents[1] / "release/stored/folder1-database1-backup1-model1"


@pytest.fixture
def declared(database_url, tmp_path, request):
    """The schema that schema.py gives without any migration."""
    location = request.getfixturevalue("postgres").new_database() if database_url else tmp_path / "declared.sqlite"
    with closing(Database(location)) as database, database.writing() as tx:
        metadata.create_all(tx)
        return schema_of(tx)


@pytest.fixture
def released(database_url, tmp_path, monkeypatch):
    """The first release's project, with its leases and audits, still in format 1."""
    folder = shutil.copytree(RELEASED / "project", tmp_path / "released")
    if database_url:
        migrate = versions.migrate
        with (
            closing(Database(database_url)) as database,
            ZipFile(RELEASED / "backup.zip") as backup,
            monkeypatch.context() as patch,
            database.migrating() as tx,
        ):
            patch.setattr(versions, "migrate", lambda tx, version=1: migrate(tx, version))
            dumping.load(tx, 1, lambda table: backup.read(f"tables/{table}.jsonl").splitlines())
        manifest = json.loads((folder / "crewlabel.json").read_text())
        (folder / "crewlabel.json").write_text(json.dumps(manifest | {"database": database_url}))
    return folder


def altering(tx, table):
    return Operations(MigrationContext.configure(tx)).batch_alter_table(table)


def test_the_migrations_make_the_declared_schema(database_url, tmp_path, declared):
    with closing(Database(database_url or tmp_path / "migrated.sqlite")) as database, database.migrating() as tx:
        versions.migrate(tx)
        assert schema_of(tx) == declared


def test_the_comparison_notices_types_constraints_and_indexes(make_project):
    changes = [
        lambda table: table.alter_column("taken", type_=BigInteger()),
        lambda table: table.alter_column("digest", nullable=True),
        lambda table: (
            table.drop_constraint("items_taken"),
            table.create_check_constraint("items_taken", "taken > -5"),
        ),
        lambda table: (table.drop_index("items_removed"), table.create_index("items_removed", ["id"])),
        lambda table: table.create_unique_constraint("one_name_and_digest", ["name", "digest"]),
    ]
    with make_project().database.migrating() as tx:
        for change in changes:
            before = schema_of(tx)
            with altering(tx, "items") as table:
                change(table)
            assert schema_of(tx) != before


def test_the_released_project_migrates_whole(released, declared):
    expected = json.loads((RELEASED / "expected.json").read_text())["contents"]
    with ProjectStorage(released) as project:
        found = contents(project)
        for score in (score for audit in found["audits"] for score in audit["scores"]):
            assert score.pop("recall") == {}  # the release did not measure it
            assert score.pop("confidence") == 0.95
        assert {change.pop("written") for change in found["history"]} == {None}  # the release had no written answers
        assert all(found[name] == expected[name] != [] for name in ("votes", "history", "audits", "sample"))
        assert check(project).problems == []
        with project.database.reading() as tx:
            assert schema_of(tx) == declared


@pytest.mark.parametrize("name", ["items", "labelers", "leases", "audits"])
def test_a_check_can_be_added_to_a_table_that_others_refer_to(released, name):
    with ProjectStorage(released) as project:
        before = everything(project)
        with project.database.migrating() as tx, altering(tx, name) as table:
            table.create_check_constraint("added", "number >= 0" if name == "audits" else "id >= 0")
        assert everything(project) == before
        with pytest.raises(exc.IntegrityError), project.database.writing() as tx:  # foreign keys hold again
            tx.execute(text(f"DELETE FROM {name}"))


def test_a_migration_that_loses_rows_changes_nothing(released):
    with ProjectStorage(released) as project:
        before = everything(project)
        with pytest.raises((CrewlabelError, exc.IntegrityError)), project.database.migrating() as tx:
            tx.execute(text("DELETE FROM leases"))
        assert everything(project) == before


def test_the_version_is_the_last_migration():
    assert ScriptDirectory(str(versions._MIGRATIONS)).get_current_head() == str(versions.VERSION)


def test_a_newer_database_is_refused_by_name(make_project):
    project = make_project()
    with project.database.writing() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(CrewlabelError, match=r"has format 99.*Upgrade"):
        ProjectStorage(project.folder)


def test_a_newer_folder_is_refused_by_name(tmp_path):
    (tmp_path / "crewlabel.json").write_text('{"format": 99}')
    with pytest.raises(CrewlabelError, match=r"has format 99.*Upgrade"):
        ProjectStorage(tmp_path)


def test_a_constraint_backs_the_budget(make_project):
    with pytest.raises(exc.IntegrityError), make_project(budget=5).database.writing() as tx:
        tx.execute(text("UPDATE project SET taken = 6"))


def test_each_combination_of_the_old_flags_becomes_its_lease_state(released):
    flags = {"voted": "TRUE, FALSE", "late": "FALSE, FALSE", "imported": "TRUE, TRUE", "rejected": "FALSE, TRUE"}
    location = json.loads((released / "crewlabel.json").read_text())["database"] or released / "project.sqlite"
    with closing(Database(location)) as database:
        with database.writing() as tx:
            voted = tx.scalars(text("SELECT id FROM leases WHERE state = 'voted' ORDER BY id")).all()
            for lease, values in zip(voted, flags.values(), strict=False):
                tx.execute(text(f"UPDATE leases SET (holds, imported) = ({values}) WHERE id = {lease}"))
        versions.upgrade(database)
        with database.reading() as tx:
            states = dict(tx.execute(text("SELECT id, state FROM leases")).all())
    assert [states[lease] for lease in voted[:4]] == list(flags)
