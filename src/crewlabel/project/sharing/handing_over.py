"""Moving the files of a project that is being made from its folder into its store."""

import shutil
from pathlib import Path

from crewlabel.project.folder.storage import stored_setup, vector_folders
from crewlabel.project.items.file_paths import UPLOADS, is_uploaded
from crewlabel.project.sharing.object_store import ObjectStore
from crewlabel.project.sharing.stored_vectors import StoredVectors
from crewlabel.store import items
from crewlabel.store.engine.database import Database, Transaction


def hand_over(tx: Transaction, folder: Path, store: ObjectStore, database: Database) -> None:
    """Put the features and the uploads into the store. The features stay in the folder too, as this host's copy."""
    for name, width in vector_folders(stored_setup(tx)):
        StoredVectors(folder, name, width, store, database).share_copy(tx, items.count(tx))
    for path in items.file_paths(tx):
        if is_uploaded(path) and (folder / path).is_file():
            store.put(folder, path)
    shutil.rmtree(folder / UPLOADS, ignore_errors=True)
