"""Items that the owner uploads. An upload is a folder in the project, where its items' files then stay.

In a project with a store, they move there when they are added.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from crewlabel.errors import InputError, listing, renamed
from crewlabel.formats.items.item_tables import items_of, read_item_table
from crewlabel.formats.tables.reading import TABLE_SUFFIXES
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions
from crewlabel.items import file_kinds, kind_of_file, plural_names
from crewlabel.progress import Progress
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import Added, add_source, preview_source
from crewlabel.project.items.columns import read_columns
from crewlabel.project.items.file_paths import UPLOADS, as_stored, is_uploaded
from crewlabel.project.items.recognising import KIND_COLUMNS, recognised
from crewlabel.project.items.sources import Source, read_source
from crewlabel.project.items.uploads import Upload
from crewlabel.project.sharing.object_store import ObjectStore
from crewlabel.store import items


def upload_of(project: ProjectStorage, name: str) -> Upload:
    """Return one of the project's uploads."""
    return Upload(project.folder / UPLOADS, name)


def add_uploaded(
    project: ProjectStorage,
    upload: Upload,
    table: str | None = None,
    features: str | None = None,
    reading: ReadOptions = DEFAULT_OPTIONS,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
) -> Added:
    """Add an upload's items, or with `dry_run` preview that, and then delete the files that no item needs.

    The other arguments are as for `read_upload` and `add_source`.
    """
    with upload.working("Adding the items") as progress:
        source = read_upload(upload, progress, table, features, reading, read_columns(project).roles)
        if dry_run:
            added = preview_source(project, source, overwrite=overwrite)
        else:
            if project.store:
                _put_in_store(project, project.store, upload, source, progress)
            elif source.items[0].files:
                upload.protect()
            added = add_source(project, source, overwrite=overwrite)
        upload.finish(asdict(added), needed_files(project, upload))
        return added


def needed_files(project: ProjectStorage, upload: Upload) -> set[Path]:
    """Return those of an upload's files that must stay in its folder, since they are items of the project."""
    return set() if project.store else {project.folder / path for path in _item_paths(project, upload)}


def _item_paths(project: ProjectStorage, upload: Upload) -> set[str]:
    with project.database.reading() as tx:
        return {path for path in items.file_paths(tx) if upload.folder.name in path}


def _put_in_store(
    project: ProjectStorage, store: ObjectStore, upload: Upload, source: Source, progress: Progress
) -> None:
    """Copy the items' files to the store, before any item refers to them."""
    if _item_paths(project, upload):  # perhaps through another host, and its items' files must never change
        raise InputError("This upload has been added already. Start a new one.")
    paths = list(dict.fromkeys(path for item in source.items for path in as_stored(project.folder, item).files))
    for done, path in enumerate(filter(is_uploaded, paths), 1):
        store.put(project.folder, path)
        progress("Copying to the store", done, len(paths))


def read_upload(
    upload: Upload,
    progress: Progress,
    table: str | None = None,
    features: str | None = None,
    reading: ReadOptions = DEFAULT_OPTIONS,
    remembered: Mapping[str, str] | None = None,
) -> Source:
    """Read an upload's items.

    `table` names the file that lists the items, and `features` the one with their features. Without them, the upload
    holds the items' files or one table, and perhaps a .npy file.
    """
    upload.unpack(progress)
    files = upload.files()
    if missing := [name for name in (table, features) if name is not None and name not in files]:
        raise InputError(f"The upload has no file {listing(missing)}. Upload it first.")
    place, array = (files[table], files.get(features or "")) if table else guessed_roles(upload, files, reading)
    source = read_source(place, array, progress, reading, upload.folder, remembered)
    if place == upload.folder and len(source.listed) + bool(array) == len(files):
        return replace(source, warnings=[])  # the features were used, and so were not passed over
    return replace(source, warnings=[renamed(warning, upload.names) for warning in source.warnings])


def guessed_roles(upload: Upload, named: Mapping[str, Path], reading: ReadOptions) -> tuple[Path, Path | None]:
    """Return the upload's folder or its table of items, and its file of features, going by the files' suffixes."""
    files = list(named.values())
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    if not any(map(kind_of_file, files)):
        tables = tables or [path for path in files if path.suffix.lower() == ".txt"]
    arrays = [path for path in files if path.suffix.lower() == ".npy"]
    has_item_files = any(map(kind_of_file, files))
    if len(arrays) > 1 or not (has_item_files or len(tables) == 1):
        raise InputError(f"Send {plural_names(file_kinds())}, or one table, and at most one .npy file of features.")
    is_listed = len(tables) == 1 and (not has_item_files or _lists_all(tables[0], files, reading.encoding))
    return tables[0] if is_listed else upload.folder, next(iter(arrays), None)


def _lists_all(table: Path, files: list[Path], encoding: str | None) -> bool:
    """Return whether a table says what the files that came with it are: pairs, or items with other columns."""
    try:
        read = read_item_table(table, ReadOptions(encoding=encoding), others=KIND_COLUMNS)
        if (found := recognised(read, is_text_chosen=False)) and found[0].has_files:
            return True
        named = {table.parent / row.file for row in items_of(read).values()}
    except InputError:
        return False
    return named >= set(filter(kind_of_file, files))
