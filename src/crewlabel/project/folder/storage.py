"""The storage of an open project: its folder, its database, its vectors and its setup."""

import copy
import json
import operator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from crewlabel.encoders import EncoderSpec
from crewlabel.engine.question import Question
from crewlabel.errors import CrewlabelError, InputError
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.sharing.files import FolderFiles, SharedFiles, content_of
from crewlabel.project.sharing.object_store import ObjectStore
from crewlabel.project.sharing.stored_vectors import StoredVectors
from crewlabel.store import project_row, questions, versions
from crewlabel.store.engine.database import Database, Transaction
from crewlabel.store.notices import Notices
from crewlabel.store.unfinished_imports import take_back_abandoned

FORMAT = 1  # of the folder; the database has a version of its own
MANIFEST = "crewlabel.json"
SQLITE_FILE = "project.sqlite"
FEATURES = "features"
GENERATION_FILE = f"{FEATURES}/generation"  # tells open projects that the database has, or will have, a newer setup


@dataclass(frozen=True)
class Setup:
    """The choices that are made with a project. Only its encoder and its columns can change later.

    `encoder` is None where the owner brings the features. `width` is the number of features either way.
    `generation` counts how often the items were encoded anew. Each generation's vectors have files of their own.
    `other_columns` are those of the items' tables that had no role, and labelers see the `shown_columns` among them.
    `roles` has the column that the owner chose for each role. Only the database always has these three up to date.
    """

    strategy: str
    width: int
    encoder: EncoderSpec | None = None
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    lease_seconds: float = 300
    columns: list[str] | None = None
    generation: int = 0
    other_columns: list[str] = field(default_factory=list)
    shown_columns: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)


def stored_setup(tx: Transaction) -> Setup:
    """Return the setup as the database has it."""
    values = project_row.read_setup(tx)
    encoder = values["encoder"] and EncoderSpec(**values["encoder"])
    return Setup(**{**values, "encoder": encoder, "generation": operator.index(values.get("generation", 0))})


class ProjectStorage:
    """An open project's folder, database and vectors.

    It is safe to share between threads. Any number of processes may have the same project open. `setup` and
    `vectors` follow a change of encoder by any of them, so work that needs the two to match takes `pinned()` first.

    Processes share large `files` and small `notices`. Both lie in the folder, unless the project has a `store`.
    """

    def __init__(self, folder: Path, sqlite_file: Path | None = None) -> None:
        """Open the project in `folder`. `sqlite_file` is a copy of its database to use instead."""
        manifest = read_manifest(folder)
        self.folder = folder.absolute()
        if not manifest["database"] and not (folder / SQLITE_FILE).exists():
            raise CrewlabelError(f"The project's database {folder / SQLITE_FILE} is missing. Put it back.")
        self.database = Database(manifest["database"] or sqlite_file or self.folder / SQLITE_FILE)
        self.store = ObjectStore(manifest["store"]) if manifest["store"] else None
        self.root = self.store.address if self.store else str(self.folder)  # where the uploads lie
        self.files: SharedFiles = self.store or FolderFiles(self.folder)
        self.notices: SharedFiles = Notices(self.database) if self.store else self.files
        try:
            versions.upgrade(self.database)
            take_back_abandoned(self.database)
            with self.database.reading() as tx:
                row = project_row.read(tx)
                self.setup = stored_setup(tx)
            if row.uid != manifest["id"]:
                raise CrewlabelError(
                    f"The database {self.database.name} belongs to another project. "
                    f"Correct its address in {folder / MANIFEST}."
                )
        except BaseException:
            self.close()
            raise
        self.uid = row.uid
        self._is_pinned = False
        self.question_cache = questions.QuestionCache()
        self.cached_results: tuple[object, Any] = None, None  # the snapshot that was read last, with its file's version

    @property
    def setup(self) -> Setup:
        """The project's setup."""
        return self._newest()[0]

    @setup.setter
    def setup(self, setup: Setup) -> None:
        self._current = setup, self.vectors_of(setup.generation, setup.width)

    @property
    def lease_seconds(self) -> float:
        """The length of a lease. It never changes, so unlike `setup` it takes no look at the notices."""
        return self._current[0].lease_seconds

    @property
    def vectors(self) -> VectorFile:
        """The file of the items' vectors."""
        return self._newest()[1]

    def vectors_of(self, generation: int, width: int, purpose: str = "") -> VectorFile:
        """Return one generation of the project's own vectors, or of those for another `purpose`."""
        name = features_name(generation, purpose)
        if self.store:
            return StoredVectors(self.folder, name, width, self.store, self.database)
        return VectorFile(self.folder / name, width)

    def pinned(self) -> Self:
        """Return a view of the project whose setup and vectors stay as they are now. It shares the connections."""
        self._newest()
        view = copy.copy(self)
        view._is_pinned = True
        return view

    def _newest(self) -> tuple[Setup, VectorFile]:
        if not self._is_pinned and self._announced_generation() > self._current[0].generation:
            with self.database.reading() as tx:
                found = stored_setup(tx)
            if found.generation > self._current[0].generation:
                self.setup = found
        return self._current

    def _announced_generation(self) -> int:
        with suppress(OSError, ValueError):
            return int(content_of(self.notices, GENERATION_FILE) or 0)
        return 0

    @property
    def name(self) -> str:
        """The project's name, which is that of its folder."""
        return self.folder.resolve().name

    @property
    def questions(self) -> list[Question]:
        """The project's questions, read anew each time, since their classes can change."""
        with self.database.reading() as tx:
            return self.question_cache.read(tx)

    def check_outside(self, output: Path | None) -> None:
        """Refuse to write an export over the project's own files."""
        own = [self.folder / MANIFEST, *self.folder.glob(f"{SQLITE_FILE}*"), *self.vectors.folder.glob("*")]
        if output and output.resolve() in [path.resolve() for path in own]:
            raise InputError(f"{output} is part of the project, and would be lost. Name another file.")

    def close(self) -> None:
        """Close the connections to the database."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def vector_file(folder: Path, setup: Setup) -> VectorFile:
    """Return the file of vectors of a project that is being made in this folder."""
    return VectorFile(folder / features_name(setup.generation), setup.width)


def features_name(generation: int, purpose: str = "") -> str:
    """Return the relative folder of one generation of a project's own vectors, or of those for another `purpose`."""
    return f"{FEATURES}/{'-'.join(str(part) for part in (purpose, generation) if part)}".rstrip("/")


def new_manifest(uid: str, database_url: str | None, store: ObjectStore | None) -> dict[str, Any]:
    """Return what a new project's manifest holds."""
    return {"format": FORMAT, "id": uid, "database": database_url} | ({"store": store.address} if store else {})


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a project's `id`, its `database` as a URL or None for SQLite, and the address of any `store`."""
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise CrewlabelError(versions.too_new(folder, manifest["format"], FORMAT))
        return {"id": manifest["id"], "database": manifest["database"], "store": manifest.get("store")}
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no project in {folder}.", code="no_project") from None
    except OSError as error:
        raise CrewlabelError(f"Cannot read {path}: {error.strerror}. Run this as the project's owner.") from None
    except (ValueError, KeyError, TypeError):
        raise CrewlabelError(f"{path} is damaged. Restore it from a copy.") from None
