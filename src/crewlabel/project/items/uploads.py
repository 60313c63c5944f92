"""Items that the owner sends from the page. A batch is a folder in the project, where its photos then stay."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from crewlabel.errors import InputError
from crewlabel.formats.items.photos import PHOTO_SUFFIXES
from crewlabel.formats.tables.reading import TABLE_SUFFIXES
from crewlabel.progress import silent
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.adding import Added, add_source
from crewlabel.project.items.file_paths import UPLOADS
from crewlabel.project.items.sources import read_source
from crewlabel.store import items


def upload_path(project: Project, batch: str, name: str) -> Path:
    """`name` is the file's relative path, which becomes a photo's id."""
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


def add_uploaded(project: Project, batch: str) -> Added:
    """A batch holds photos or one table, and perhaps features. Whatever no item needs is then deleted."""
    folder = _folder(project, batch)
    files = [path for path in folder.rglob("*") if path.is_file()]
    try:
        tables, features = (
            [path for path in files if path.suffix.lower() in kind] for kind in (TABLE_SUFFIXES, [".npy"])
        )
        has_photos = any(path.suffix.lower() in PHOTO_SUFFIXES for path in files)
        only_wanted = all(path.suffix.lower() in (*PHOTO_SUFFIXES, ".npy") for path in files)
        if len(features) > 1 or not (has_photos or len(tables) == 1):
            raise InputError("Send photos, or one table, and at most one .npy file of features.")
        source = read_source(folder if has_photos else tables[0], next(iter(features), None), silent)
        if not has_photos and source.items[0].kind == "photo":
            raise InputError("The table names photos on the server. Send the photos, or use `crewlabel add` there.")
        # The features were used, and so are not among the files that were passed over.
        return add_source(project, replace(source, warnings=[]) if has_photos and only_wanted else source)
    except InputError as error:
        raise InputError(str(error).replace(f"{folder}/", "").replace(str(folder), "The upload")) from None
    finally:
        _tidy(project, folder, files)


def _tidy(project: Project, folder: Path, files: list[Path]) -> None:
    with project.database.reading() as tx:
        needed = {project.folder / path for _, path in items.photo_paths(tx) if folder.name in path}
    for path in files:
        if path not in needed:
            path.unlink()
    if needed:
        (folder / ".added").touch()


def _folder(project: Project, batch: str) -> Path:
    if not re.fullmatch("[0-9a-f]{8,64}", batch):
        raise InputError("A batch is named by 8 to 64 random hexadecimal digits. Make such a name.")
    return project.folder / UPLOADS / batch
