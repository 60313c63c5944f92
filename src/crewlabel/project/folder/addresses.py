"""The addresses that a project is served at."""

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import project_row
from crewlabel.urls import Urls

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def record_address(project: ProjectStorage, local: str, public: str | None) -> str | None:
    """Store where the server listens, and return the public address.

    A `public` of None keeps the public address as it is, and "" unsets it.
    """
    with project.database.writing() as tx:
        project_row.set_addresses(tx, local, public)
        return project_row.read(tx).public_url


def addresses(project: ProjectStorage) -> list[str]:
    """Return the addresses that the project has been served at, the public one first."""
    with project.database.reading() as tx:
        row = project_row.read(tx)
    return [url for url in (row.public_url, row.local_url) if url]


def links(row: project_row.ProjectRow) -> Urls:
    """Return the builder of the links that are handed to people."""
    return Urls(row.public_url or row.local_url or DEFAULT_ADDRESS)
