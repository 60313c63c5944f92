"""The addresses that a project is served at."""

from crewlabel.project.folder.storage import Project
from crewlabel.store import project_row

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def record_address(project: Project, local: str, public: str | None) -> None:
    """Links use the public address once it is set (or "" to unset it), and else where the server listened last."""
    with project.database.writing() as tx:
        project_row.set_addresses(tx, local, public)


def addresses(project: Project) -> list[str]:
    with project.database.reading() as tx:
        row = project_row.read(tx)
    return [url for url in (row.public_url, row.local_url) if url]


def address(row: project_row.ProjectRow) -> str:
    return row.public_url or row.local_url or DEFAULT_ADDRESS
