"""Opening a command's project, in a folder or on a server, with progress bars and warnings on standard error."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from crewlabel.cli.terminal import progress_bars, say
from crewlabel.errors import InputError

if TYPE_CHECKING:
    from crewlabel.client.project import Project


def is_address(place: str) -> bool:
    """Return whether a command's project is given by its server's address, and not by its folder."""
    return place.startswith(("http://", "https://"))


@contextmanager
def opened(place: str | Path, cluster: str | None = None, output: Path | None = None) -> Iterator["Project"]:
    """Yield the project in a folder or at an address, and close it when the block ends.

    `output` is a file that the command will write, which may not be one of the project's own.
    """
    from crewlabel.client.project import Project
    from crewlabel.urls import split_link

    place = str(place)
    with progress_bars() as progress:
        if is_address(place):
            if cluster:
                raise InputError("A server does its own work, so --cluster is for a folder only. Leave it out.")
            token = split_link(place)[1] or os.environ.get("CREWLABEL_TOKEN", "").strip()
            project = Project.connect(place, token, progress=progress, on_warning=say)
        else:
            project = Project.open(place, progress=progress, on_warning=say, cluster=cluster)
        with project:
            if not is_address(place):
                project.storage.check_outside(output)
            yield project
