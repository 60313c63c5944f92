"""The storage of an open project: its folder, its database, its vectors and its fixed setup."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import CrewlabelError, InputError
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.store import project_row, questions, versions
from crewlabel.store.engine.database import Database

FORMAT = 1  # of the folder; the database has a version of its own
MANIFEST = "crewlabel.json"
SQLITE_FILE = "project.sqlite"


@dataclass(frozen=True)
class Setup:
    """The choices that are fixed when a project is made.

    `encoder` is None where the owner brings the features. `width` is the number of features either way.
    """

    strategy: str
    width: int
    encoder: EncoderSpec | None = None
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    lease_seconds: float = 300
    columns: list[str] | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Return the setup that these stored values describe."""
        encoder = values["encoder"] and EncoderSpec(**values["encoder"])
        return cls(**{**values, "encoder": encoder})


class ProjectStorage:
    """An open project's folder, database and vectors.

    It is safe to share between threads. Any number of processes may have the same project open.
    """

    def __init__(self, folder: Path, sqlite_file: Path | None = None) -> None:
        """Open the project in `folder`. `sqlite_file` is a copy of its database to use instead."""
        manifest = _read_manifest(folder)
        self.folder = folder.absolute()
        if not manifest["database"] and not (folder / SQLITE_FILE).exists():
            raise CrewlabelError(f"The project's database {folder / SQLITE_FILE} is missing. Put it back.")
        self.database = Database(manifest["database"] or sqlite_file or self.folder / SQLITE_FILE)
        try:
            versions.upgrade(self.database)
            with self.database.reading() as tx:
                row = project_row.read(tx)
                stored_setup = project_row.read_setup(tx)
            if row.uid != manifest["id"]:
                raise CrewlabelError(
                    f"The database {self.database.name} belongs to another project. "
                    f"Correct its address in {folder / MANIFEST}."
                )
        except BaseException:
            self.close()
            raise
        self.uid = row.uid
        self.setup = Setup.from_json(stored_setup)
        self.vectors = vector_file(self.folder, self.setup)
        self.question_cache = questions.QuestionCache()

    @property
    def name(self) -> str:
        """The project's name, which is that of its folder."""
        return self.folder.resolve().name

    @property
    def questions(self) -> list[questions.Question]:
        """The project's questions, read anew each time, since their classes can change."""
        with self.database.reading() as tx:
            return self.question_cache.read(tx)

    def check_outside(self, output: Path | None) -> None:
        """Refuse to write an export over the project's own files."""
        own = [self.folder / MANIFEST, *self.folder.glob(f"{SQLITE_FILE}*"), *self.vectors.folder.glob("*")]
        if output and output.resolve() in [path.resolve() for path in own]:
            raise InputError(f"{output} is part of the project, and would be lost. Name another file.")

    def ping(self) -> None:
        """Raise Unavailable unless the database answers."""
        with self.database.reading() as tx:
            project_row.read(tx)

    def close(self) -> None:
        """Close the connections to the database."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def vector_file(folder: Path, setup: Setup) -> VectorFile:
    """Return the file of vectors of the project in this folder."""
    return VectorFile(folder / "features", setup.width)


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise CrewlabelError(
                f"{folder} has format {manifest['format']}, and this crewlabel reads up to format {FORMAT}. "
                "Upgrade crewlabel."
            )
        return {"id": manifest["id"], "database": manifest["database"]}
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no project in {folder}.", code="no_project") from None
    except OSError as error:
        raise CrewlabelError(f"Cannot read {path}: {error.strerror}. Run this as the project's owner.") from None
    except (ValueError, KeyError, TypeError):
        raise CrewlabelError(f"{path} is damaged. Restore it from a copy.") from None
