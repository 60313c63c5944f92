"""An open workspace: its folder and its database."""

import json
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from crewlabel.errors import CrewlabelError, InputError
from crewlabel.formats.files import replacing
from crewlabel.project.folder.addresses import DEFAULT_ADDRESS
from crewlabel.store.engine.database import Database, Transaction
from crewlabel.store.versions import too_new
from crewlabel.store.workspace import projects, setup, upgrading
from crewlabel.store.workspace.projects import Listing
from crewlabel.store.workspace.schema import VERSION
from crewlabel.urls import Urls

FORMAT = 1  # of the folder; the database has a version of its own
MANIFEST = "workspace.json"
_SQLITE_FILE = "workspace.sqlite"


class Workspace:
    """A workspace's folder and database. It is safe to share between threads.

    `readable` holds the folders whose projects and files the pages may bring in, as whoever started the server allows.
    """

    def __init__(self, folder: Path, readable: Sequence[Path] = ()) -> None:
        self.folder, self.readable = folder.resolve(), [each.resolve() for each in readable]
        self.database_url = _read_manifest(folder)
        self.database = Database(self.database_url or self.folder / _SQLITE_FILE)
        try:
            with self.database.reading() as tx:
                row = setup.checked_row(tx, self.database.name)
            if row.version < VERSION:
                with self.changing(slow=True) as tx:
                    if setup.read(tx).version < VERSION:  # another process may have been first
                        upgrading.upgrade(tx, time.time())
        except BaseException:
            self.close()
            raise
        self.uid, self.secret = row.uid, row.secret

    @property
    def projects_folder(self) -> Path:
        """The folder that holds the workspace's own projects."""
        return self.folder / "projects"

    def folder_of(self, project: Listing) -> Path:
        """Return a project's folder."""
        return Path(project.outside) if project.outside else self.projects_folder / project.name

    @contextmanager
    def changing(self, *, slow: bool = False) -> Iterator[Transaction]:
        """Open a write transaction, for which all others on this workspace wait. Pass `slow` if it may idle."""
        with self.database.writing(slow=slow) as tx:
            setup.read(tx, lock=True)
            yield tx

    def addresses(self) -> list[str]:
        """Return the addresses that the workspace has been served at, the public one first."""
        with self.database.autocommit() as tx:
            row = setup.read(tx)
        return [url for url in (row.public_url, row.local_url) if url]

    def links(self) -> Urls:
        """Return the builder of the links that are handed to people."""
        return Urls([*self.addresses(), DEFAULT_ADDRESS][0])

    def log(self, actor: str, project: str | None, change: str) -> None:
        """Add an entry to the log."""
        with self.changing() as tx:
            log(tx, actor, project, change)

    def close(self) -> None:
        """Close the connections to the database."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def log(tx: Transaction, actor: str, project: str | None, change: str) -> None:
    """Add an entry to the log, in the transaction that makes the change."""
    printable = "".join(letter if letter.isprintable() else " " for letter in change)
    projects.log_change(tx, actor, projects.named(tx, project) if project else None, printable, time.time())


def open_or_create(folder: Path, database_url: str | None = None, readable: Sequence[Path] = ()) -> Workspace:
    """Open the workspace in a folder, and make it first if the folder is new or empty."""
    if not (folder / MANIFEST).exists():
        create(folder, database_url, lambda tx: setup.create_row(tx, secrets.token_hex(8)))
    elif database_url and database_url != _read_manifest(folder):
        raise InputError(
            f"The workspace in {folder} has another database. To move it, back it up and restore it into a new folder."
        )
    return Workspace(folder, readable)


def create(folder: Path, database_url: str | None, fill: Callable[[Transaction], None]) -> None:
    """Make a workspace in a new or empty folder, with the rows that `fill` inserts."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder for the workspace.")
    # An earlier attempt may have left its database's files, and a disk of its own has a lost+found.
    if any(not path.name.startswith((_SQLITE_FILE, ".", "lost+found")) for path in folder.glob("*")):
        raise InputError(f"{folder} is neither a workspace nor empty. Name a new folder for the workspace.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        closing(Database(database_url or folder.resolve() / _SQLITE_FILE)) as database,
        database.writing(slow=True) as tx,
    ):
        setup.create_tables(tx)
        fill(tx)
    with replacing(folder / MANIFEST, private=True) as file:  # the URL may hold a password
        file.write(json.dumps({"format": FORMAT, "database": database_url}, indent=2).encode())


def _read_manifest(folder: Path) -> str | None:
    """Return the URL of the workspace's database, or None for SQLite."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise CrewlabelError(too_new(folder, manifest["format"], FORMAT))
        url: str | None = manifest["database"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no workspace in {folder}. Check the path.") from None
    except (ValueError, KeyError, TypeError):
        raise CrewlabelError(f"{folder / MANIFEST} is damaged. Restore it from a copy.") from None
    return url
