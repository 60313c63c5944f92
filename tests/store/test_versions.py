import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, exc, inspect, text

from crewlabel import CrewlabelError
from crewlabel.project.folder import Project
from crewlabel.store import versions
from crewlabel.store.schema import metadata


def test_the_migrations_make_the_schema(make_project):
    with make_project().database.reading() as tx:
        assert compare_metadata(MigrationContext.configure(tx), metadata) == []
        for table in metadata.tables.values():
            declared = {check.name for check in table.constraints if isinstance(check, CheckConstraint)}
            assert {check["name"] for check in inspect(tx).get_check_constraints(table.name)} == declared


def test_the_version_is_the_last_migration():
    assert ScriptDirectory(str(versions._MIGRATIONS)).get_current_head() == str(versions.VERSION)


def test_a_newer_database_is_refused_by_name(make_project):
    project = make_project()
    with project.database.writing() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(CrewlabelError, match=r"has format 99.*Upgrade"):
        Project(project.folder)


def test_a_newer_folder_is_refused_by_name(tmp_path):
    (tmp_path / "crewlabel.json").write_text('{"format": 99}')
    with pytest.raises(CrewlabelError, match=r"has format 99.*Upgrade"):
        Project(tmp_path)


def test_a_constraint_backs_the_budget(make_project):
    with pytest.raises(exc.IntegrityError), make_project(budget=5).database.writing() as tx:
        tx.execute(text("UPDATE project SET taken = 6"))
