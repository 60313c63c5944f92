"""Backing up and restoring a project as one zip file. Items' files outside its folder are not included."""

import json
import secrets
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from crewlabel.encoders import ENCODERS
from crewlabel.encoders.declared import declared_encoders
from crewlabel.errors import InputError, Unavailable
from crewlabel.formats.files import replacing
from crewlabel.formats.locations import folder_of
from crewlabel.library.model import model_from_bytes
from crewlabel.models.arrays import blocks
from crewlabel.project.folder.building import building, check_empty
from crewlabel.project.folder.health import LEAST_FREE
from crewlabel.project.folder.storage import SQLITE_FILE, ProjectStorage, new_manifest, stored_setup, vector_file
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.items.file_paths import UPLOADS, is_uploaded
from crewlabel.project.items.missing_features import features_lost
from crewlabel.project.sharing.handing_over import hand_over
from crewlabel.project.sharing.object_store import new_store
from crewlabel.store import dumping, items, model_versions, versions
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
            write_tables(archive, dumping.dump(tx))
            n_items = items.count(tx)
            setup = stored_setup(tx)
            files = dict(enumerate(dict.fromkeys(items.file_paths(tx))))
        uploaded = _write_uploads(project, files, archive)
        outside = len(files) - len(uploaded)
        for place, vectors in enumerate(project.vectors_for(setup).parts):
            _write_vectors(archive, place, vectors, n_items)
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


def restore(
    path: Path,
    folder: Path,
    database_url: str | None = None,
    *,
    votes: bool = True,
    readable: Sequence[Path] | None = None,
    store: str | None = None,
) -> None:
    """Restore a backup into a new folder, whole or not at all. The old project's links work in the new one.

    Without `votes`, it becomes a new project with the same items, classes, settings and machines, and nobody in it.
    If `readable` is given, the items' files must lie in the backup or in one of those folders, and the encoder
    must be built in or declared. `store` is as in a new project's plan.
    """
    check_empty(folder)
    try:
        with (
            zipfile.ZipFile(path) as archive,
            new_store(store, database_url) as own_store,
            closing(Database(database_url or folder.absolute() / SQLITE_FILE)) as database,
        ):
            about = _about(archive, path)
            uid = about["id"] if votes else secrets.token_hex(8)
            manifest = new_manifest(uid, database_url, own_store)
            with building(folder, manifest), closing(database), database.migrating() as tx:
                dumping.load(tx, about["database"], lambda table: table_lines(archive, table))
                if not votes:
                    dumping.forget_work(tx, uid)
                if readable is not None:
                    _check_readable(tx, folder, readable)
                _restore_files(tx, archive, about, folder.absolute())
                if own_store:
                    hand_over(tx, folder, own_store, database)
    except _DAMAGE:
        raise InputError(f"{path} is not a whole backup.", code="damaged_backup") from None


def _check_readable(tx: Transaction, folder: Path, readable: Sequence[Path]) -> None:
    published = (model_versions.file_of(tx, own.number, "model") for own in model_versions.read_all(tx))
    encoders = [stored_setup(tx).encoder, *(model_from_bytes(own).spec for own in published)]
    for part in (part for encoder in encoders if encoder for part in encoder.parts):
        if part.name not in (*ENCODERS, *declared_encoders()):
            raise InputError(
                f"The backup's encoder is {part.name}, which this server may not load. "
                "Whoever starts the server can declare that encoder, or restore the backup there."
            )
    allowed = [place.resolve() for place in (folder / UPLOADS, *readable)]
    for stored in items.file_paths(tx):
        path = folder.absolute() / stored if is_uploaded(stored) else Path(stored)
        if not (path.is_absolute() and any(path.resolve().is_relative_to(place) for place in allowed)):
            raise InputError(
                f"The backup's items lie in {folder_of(stored)}, which this server may not read. "
                "Whoever starts the server can allow that folder, or restore the backup there."
            )


def _write_uploads(project: ProjectStorage, files: dict[int, str], archive: zipfile.ZipFile) -> dict[int, str]:
    """Add those of the items' files that were uploaded and are still there, and return their paths by number."""
    written = {}
    for number, path in files.items():
        if is_uploaded(path):
            with (
                suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError),
                project.files.open(path) as file,
                archive.open(zipfile.ZipInfo(f"uploads/{number}"), "w", force_zip64=True) as member,  # not compressed
            ):
                shutil.copyfileobj(file, member)
                written[number] = path.removeprefix(f"{UPLOADS}/")
    return written


def _about(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    """Return a backup's description of itself, or raise InputError if its format is too new."""
    about: dict[str, Any] = json.loads(archive.read(_ABOUT))
    if about["crewlabel_backup"] > FORMAT or about["database"] > versions.VERSION:
        found = f"{about['crewlabel_backup']}.{about['database']}"
        raise InputError(versions.too_new(path, found, f"{FORMAT}.{versions.VERSION}"))
    return about


def write_tables(archive: zipfile.ZipFile, tables: Iterable[tuple[str, Iterable[bytes]]]) -> None:
    """Add dumped tables to a backup."""
    for name, lines in tables:
        with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
            member.writelines(lines)


def table_lines(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Yield the lines of one of a backup's tables."""
    with archive.open(f"tables/{name}.jsonl") as member:
        yield from member


def _vector_members(place: int) -> tuple[str, str]:
    """Return the names under which a backup holds the vectors of the encoder at this place, and their items."""
    suffix = f"-{place}" if place else ""
    return f"features{suffix}.f32", f"encoded{suffix}.i64"


def _write_vectors(archive: zipfile.ZipFile, place: int, vectors: VectorFile, n_items: int) -> None:
    of_values, of_items = _vector_members(place)
    ready = np.flatnonzero(vectors.ready(n_items))
    with archive.open(of_values, "w", force_zip64=True) as member:
        for block in blocks(len(ready), vectors.width):
            member.write(vectors.read(ready[block]).tobytes())
    archive.writestr(of_items, ready.astype("<i8").tobytes())


def _restore_vectors(archive: zipfile.ZipFile, place: int, vectors: VectorFile) -> None:
    of_values, of_items = _vector_members(place)
    ready = np.frombuffer(archive.read(of_items), "<i8")
    with archive.open(of_values) as member:
        for block in blocks(len(ready), vectors.width):
            rows = ready[block]
            values = np.frombuffer(member.read(4 * len(rows) * vectors.width), "<f4")
            vectors.write(rows, values.reshape(len(rows), vectors.width))


def _restore_files(tx: Transaction, archive: zipfile.ZipFile, about: dict[str, Any], folder: Path) -> None:
    for place, vectors in enumerate(vector_file(folder, stored_setup(tx)).parts):
        _restore_vectors(archive, place, vectors)
    uploads = (folder / UPLOADS).resolve()
    targets = {int(number): (uploads / relative).resolve() for number, relative in about["uploads"].items()}
    for number, target in targets.items():
        if not target.is_relative_to(uploads):
            raise InputError(f"The backup wants to write to {target}, outside the project. Use another copy.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(f"uploads/{number}") as member, target.open("wb") as file:
            shutil.copyfileobj(member, file)
