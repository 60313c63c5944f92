"""Items that the owner sends from the page. A batch is a folder in the project, where its files then stay."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from crewlabel.errors import InputError, listing, renamed_in
from crewlabel.formats.tables.reading import TABLE_SUFFIXES
from crewlabel.progress import silent
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import Added, add_source
from crewlabel.project.items.file_paths import UPLOADS
from crewlabel.project.items.sources import Source, kind_of_file, read_source
from crewlabel.store import items


def upload_path(project: ProjectStorage, batch: str, name: str) -> Path:
    """Return where to store an uploaded file, and make its folder.

    `name` is the file's relative path, which becomes the item's id.
    """
    parts = PurePosixPath(name).parts
    plain = name.isprintable() and "\\" not in name and len(name) <= 500
    if not (plain and parts) or parts[0].startswith("/") or ".." in parts or max(len(p.encode()) for p in parts) > 255:
        raise InputError(f"{name[:80]!r} cannot name an uploaded file. Give a relative path without '..'.")
    path = _folder(project, batch).joinpath(*parts)
    if (_folder(project, batch) / ".added").exists():
        raise InputError("This batch has been added already. Start a new one.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"Part of the path {name!r} is a file of this batch. Rename one of them.") from None
    return path


def add_uploaded(project: ProjectStorage, batch: str, table: str | None = None, features: str | None = None) -> Added:
    """Add a batch's items, and then delete the files that no item needs.

    `table` names the file that lists the items, and `features` the one with their features. Without them, the batch
    holds the items' files or one table, and perhaps a .npy file.
    """
    with batch_files(project, batch) as files:
        folder = _folder(project, batch)
        if table is None:
            return add_source(project, _guessed_source(folder, files))
        named = {path.relative_to(folder).as_posix(): path for path in files}
        if missing := [name for name in (table, features) if name is not None and name not in named]:
            raise InputError(f"The batch has no file {listing(missing)}. Upload it first.")
        return add_source(project, read_source(named[table], named.get(features or ""), silent, within=folder))


@contextmanager
def batch_files(project: ProjectStorage, batch: str) -> Iterator[list[Path]]:
    """Yield a batch's files in the order of their names, and afterwards delete those that no item needs."""
    folder = _folder(project, batch)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    try:
        yield files
    except InputError as error:
        raise renamed_in(error, {f"{folder}/": "", str(folder): "the upload"}) from None
    finally:
        _delete_unneeded(project, folder, files)


def _guessed_source(folder: Path, files: list[Path]) -> Source:
    """Read a batch whose files' roles are not named, going by their suffixes."""
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    arrays = [path for path in files if path.suffix.lower() == ".npy"]
    item_files = [path for path in files if kind_of_file(path)]
    if len(arrays) > 1 or not (item_files or len(tables) == 1):
        raise InputError("Send photos, or one table, and at most one .npy file of features.")
    source = read_source(folder if item_files else tables[0], next(iter(arrays), None), silent, within=folder)
    if item_files and len(item_files) + len(arrays) == len(files):
        return replace(source, warnings=[])  # the features were used, and so were not passed over
    return source


def _delete_unneeded(project: ProjectStorage, folder: Path, files: list[Path]) -> None:
    """Delete the batch's files that no item needs, and mark the batch as added if any are left."""
    with project.database.reading() as tx:
        needed = {project.folder / path for _, path in items.file_paths(tx) if folder.name in path}
    for path in files:
        if path not in needed:
            path.unlink()
    if needed:
        (folder / ".added").touch()
    else:
        shutil.rmtree(folder, ignore_errors=True)


def _folder(project: ProjectStorage, batch: str) -> Path:
    if not re.fullmatch("[0-9a-f]{8,64}", batch):
        raise InputError("A batch is named by 8 to 64 random hexadecimal digits. Make such a name.")
    return project.folder / UPLOADS / batch
