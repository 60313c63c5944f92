"""Backing up and restoring a project as one zip file. Items' files outside its folder are not included."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from crewlabel.errors import InputError, Unavailable
from crewlabel.formats.files import replacing
from crewlabel.models.arrays import blocks
from crewlabel.project.folder.building import building, check_empty
from crewlabel.project.folder.health import LEAST_FREE
from crewlabel.project.folder.storage import FORMAT as FOLDER_FORMAT
from crewlabel.project.folder.storage import SQLITE_FILE, ProjectStorage, Setup, vector_file
from crewlabel.project.items.file_paths import UPLOADS, is_uploaded
from crewlabel.project.items.missing_features import features_lost
from crewlabel.store import dumping, items, project_row, versions
from crewlabel.store.engine.database import Database, Transaction

FORMAT = 1
_ABOUT = "backup.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, json.JSONDecodeError)


def back_up(project: ProjectStorage, path: Path) -> list[str]:
    """Write a backup of the project as of one moment, also while people vote, and return any warnings."""
    project.check_outside(path)
    with (
        replacing(path, private=True) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with project.database.reading() as tx:
            for name, lines in dumping.dump(tx):
                with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                    member.writelines(lines)
            n_items = items.count(tx)
            uploaded, outside = _uploaded(project, tx)
        for number, relative in uploaded.items():
            archive.write(project.folder / UPLOADS / relative, f"uploads/{number}", zipfile.ZIP_STORED)
        ready = np.flatnonzero(project.vectors.ready(n_items))
        with archive.open("features.f32", "w", force_zip64=True) as member:
            for block in blocks(len(ready), project.vectors.width):
                member.write(project.vectors.read(ready[block]).tobytes())
        archive.writestr("encoded.i64", ready.astype("<i8").tobytes())
        about = {"crewlabel_backup": FORMAT, "database": versions.VERSION, "id": project.uid}
        archive.writestr(_ABOUT, json.dumps(about | {"uploads": uploaded}))
    warning = f"{outside:,} items' files are not in the project's folder, and so not in the backup. Keep them too."
    return [message for message in (warning if outside else None, features_lost(project)) if message]


def back_up_folder(folder: Path, path: Path) -> list[str]:
    """Back up the project in `folder`, even if its disk is full, and return any warnings."""
    try:
        with ProjectStorage(folder) as project:
            return back_up(project, path)
    except Unavailable:
        if not (folder / SQLITE_FILE).exists() or shutil.disk_usage(folder).free >= LEAST_FREE:
            raise
    # SQLite needs room even to read, unless another process has the database open. Reading failed, so no process has
    # it open, and a copy of its files is consistent.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        for name in (SQLITE_FILE, f"{SQLITE_FILE}-wal"):
            if (folder / name).exists():
                shutil.copyfile(folder / name, Path(scratch, name))
        with ProjectStorage(folder, sqlite_file=Path(scratch, SQLITE_FILE)) as project:
            return back_up(project, path)


def restore(path: Path, folder: Path, database_url: str | None = None) -> None:
    """Restore a backup into a new folder, whole or not at all. The old project's links work in the new one."""
    check_empty(folder)
    try:
        with (
            zipfile.ZipFile(path) as archive,
            closing(Database(database_url or folder.absolute() / SQLITE_FILE)) as database,
        ):
            about = _about(archive, path)
            manifest = {"format": FOLDER_FORMAT, "id": about["id"], "database": database_url}
            with building(folder, manifest), closing(database), database.migrating() as tx:
                dumping.load(tx, about["database"], lambda table: _lines(archive, table))
                _restore_files(tx, archive, about, folder.absolute())
    except _DAMAGE:
        raise InputError(f"{path} is not a whole backup.", code="damaged_backup") from None


def _uploaded(project: ProjectStorage, tx: Transaction) -> tuple[dict[int, str], int]:
    """Return the relative paths of the items' files in the project's folder, by item, and the number of other files."""
    found, others = {}, 0
    for number, path in items.file_paths(tx):
        if is_uploaded(path) and (project.folder / path).is_file():
            found[number] = path.removeprefix(f"{UPLOADS}/")
        else:
            others += 1
    return found, others


def _about(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    """Return a backup's description of itself, or raise InputError if its format is too new."""
    about: dict[str, Any] = json.loads(archive.read(_ABOUT))
    if about["crewlabel_backup"] > FORMAT or about["database"] > versions.VERSION:
        raise InputError(
            f"{path} has format {about['crewlabel_backup']}.{about['database']}, and this crewlabel reads up to "
            f"format {FORMAT}.{versions.VERSION}. Upgrade crewlabel."
        )
    return about


def _lines(archive: zipfile.ZipFile, table: str) -> Iterator[bytes]:
    with archive.open(f"tables/{table}.jsonl") as member:
        yield from member


def _restore_files(tx: Transaction, archive: zipfile.ZipFile, about: dict[str, Any], folder: Path) -> None:
    vectors = vector_file(folder, Setup.from_json(project_row.read_setup(tx)))
    uploads = (folder / UPLOADS).resolve()
    ready = np.frombuffer(archive.read("encoded.i64"), "<i8")
    with archive.open("features.f32") as member:
        for block in blocks(len(ready), vectors.width):
            rows = ready[block]
            values = np.frombuffer(member.read(4 * len(rows) * vectors.width), "<f4")
            vectors.write(rows, values.reshape(len(rows), vectors.width))
    targets = {int(number): (uploads / relative).resolve() for number, relative in about["uploads"].items()}
    for number, target in targets.items():
        if not target.is_relative_to(uploads):
            raise InputError(f"The backup wants to write to {target}, outside the project. Use another copy.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(f"uploads/{number}") as member, target.open("wb") as file:
            shutil.copyfileobj(member, file)
