"""Backing up a whole workspace as one zip file: its accounts, roles and log, and the backup of each project."""

import json
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from crewlabel.errors import CrewlabelError, InputError
from crewlabel.formats.files import replacing
from crewlabel.project.folder import backups
from crewlabel.store import dumping
from crewlabel.store.engine.database import Transaction
from crewlabel.store.versions import too_new
from crewlabel.store.workspace import projects, setup
from crewlabel.store.workspace.schema import BACKED_UP, VERSION, revocations
from crewlabel.workspace.projects import read_projects
from crewlabel.workspace.storage import Workspace, create

_ABOUT = "workspace-backup.json"


def back_up(workspace: Workspace, path: Path) -> list[str]:
    """Write the backup, also while people work, and return warnings about what it lacks."""
    warnings = []
    with replacing(path, private=True) as file, zipfile.ZipFile(file, "w") as archive:
        with workspace.database.reading() as tx:
            listed = projects.read_all(tx)
            backups.write_tables(archive, dumping.dump(tx, BACKED_UP))
        for project in listed:
            with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
                try:
                    lacks = backups.back_up_folder(workspace.folder_of(project), packed := Path(scratch, "backup.zip"))
                    archive.write(packed, f"projects/{project.name}.zip")
                except CrewlabelError as error:  # one broken project must not keep the others from being saved
                    lacks = [f"It is NOT in the backup. {error}"]
            warnings += [f"{project.title}: {warning}" for warning in lacks]
        if warnings:
            archive.writestr("warnings.txt", "\n".join(warnings))
        archive.writestr(_ABOUT, json.dumps({"format": VERSION}))
    return warnings


def restore(path: Path, folder: Path, database_url: str | None = None) -> list[str]:
    """Make a workspace from its backup, with every project in its own folder. Return warnings about missing ones."""
    try:
        with zipfile.ZipFile(path) as archive:
            if (version := json.loads(archive.read(_ABOUT))["format"]) > VERSION:
                raise InputError(too_new(path, version, VERSION))
            if archive.testzip():
                raise zipfile.BadZipFile

            def fill(tx: Transaction) -> None:
                # The workspace's row keeps its format, so the rest of an upgrade happens when it is opened.
                for table in BACKED_UP:
                    if version > 1 or table is not revocations:
                        dumping.load_table(tx, table, backups.table_lines(archive, table.name))

            create(folder, database_url, fill)
            with Workspace(folder) as workspace:
                return _restore_projects(workspace, archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError):
        raise InputError(f"{path} is not a whole backup of a workspace. Use another copy.") from None


def _restore_projects(workspace: Workspace, archive: zipfile.ZipFile) -> list[str]:
    warnings = []
    for project in read_projects(workspace):
        name, url = f"projects/{project.name}.zip", None
        if name not in archive.namelist() or Path(project.name).name != project.name:
            warnings.append(f"{project.title} is not in the backup.")
            continue
        with workspace.changing() as tx:
            projects.change(tx, project.name, outside=None)
            if workspace.database_url:
                url = setup.create_schema(tx, workspace.database_url)
        with archive.open(name) as member, tempfile.NamedTemporaryFile(prefix=".", dir=workspace.folder) as packed:
            shutil.copyfileobj(member, packed)
            packed.flush()
            backups.restore(Path(packed.name), workspace.projects_folder / project.name, url)
    return warnings
