"""What all methods of `Project` rest on: calling an operation, and passing its warnings on."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any, cast

import pandas as pd

from crewlabel.client.transports import InProcess, OverHttp
from crewlabel.operations.base import Files, Operation, Reply, Runs
from crewlabel.operations.work import ReadStatus, Refit
from crewlabel.progress import Progress, silent
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.status import Status

OnWarning = Callable[[str], None]

POLL_SECONDS = 0.3


class ProjectBase:
    """A project's transport, with the two methods that most others need."""

    def __init__(
        self, transport: InProcess | OverHttp, progress: Progress | None, on_warning: OnWarning | None
    ) -> None:
        self._transport, self._progress, self._on_warning = transport, progress or silent, on_warning

    def call(self, operation: type[Runs[Reply]], files: Files = None, /, **arguments: Any) -> Reply:
        """Run one of `crewlabel.operations` with these arguments, and return its reply."""
        return cast(Reply, self.send(cast(type[Operation], operation).from_python(arguments), files))

    def send(self, request: Operation, files: Files = None) -> Any:
        """Run an operation whose arguments are checked already, and return its reply."""
        return self._transport.send(request, files)

    @property
    def storage(self) -> ProjectStorage:
        """The folder and the database, of a project that is not reached through a server."""
        if not isinstance(self._transport, InProcess):
            raise AttributeError("A project that is reached through its server has no storage on this machine.")
        return self._transport.context.storage

    def status(self) -> Status:
        """Return where the project stands. Counts are live, and estimates are as of the last refit."""
        return self.call(ReadStatus)

    def refit(self) -> None:
        """Encode new items and learn from all votes so far. Labels, labelers and models do this by themselves."""
        self.call(Refit)

    def _warn(self, texts: Iterable[str], left_out: Mapping[str, str] | None = None) -> None:
        for text in (*(f"Left out {name}: {reason}." for name, reason in (left_out or {}).items()), *texts):
            if self._on_warning:
                self._on_warning(text)
            else:
                warnings.warn(text, stacklevel=3)


def table_of_rows(rows: Iterable[Any], kind: Any, dtype: type | None = None) -> pd.DataFrame:
    """Return instances of the dataclass `kind` as a table, which has its columns even without rows."""
    return pd.DataFrame(map(asdict, rows), columns=[each.name for each in fields(kind)], dtype=dtype)
