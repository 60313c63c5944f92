"""How an operation is declared, and what its handler is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Literal, Protocol, TypeVar, get_type_hints

from crewlabel.formats.tables.table import TableSource
from crewlabel.operations.fields import RequestModel
from crewlabel.progress import Progress, silent
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.sources import Source
from crewlabel.project.items.uploads import Upload
from crewlabel.worker.access import Worker

Reply = TypeVar("Reply", covariant=True)
Role = Literal["owner", "reviewer"]
Access = Literal["link", "token"]
# What an operation reads or writes beside its request: an upload, items that were read, tables, or an output.
Files = Upload | Source | list[TableSource] | Path | BinaryIO | None

OPERATIONS: list[type["Operation"]] = []

_LONGEST = 80  # characters of one value in the log
_LISTED = 3  # values of one list in the log


@dataclass(frozen=True)
class Context:
    """What a handler works with.

    `in_server` says that the request came through a page or a route, and so may name no path and no address.
    `caller` is the name that tells whoever sent it from their colleagues.
    """

    storage: ProjectStorage
    worker: Worker
    progress: Progress = silent
    in_server: bool = False
    caller: str = ""
    files: Files = None

    @property
    def worker_here(self) -> Worker | None:
        """The worker, unless this is a server, whose requests should not wait for what it does by itself anyway."""
        return None if self.in_server else self.worker


class Runs(Protocol[Reply]):
    """An operation with this type of reply."""

    def run(self, context: Context) -> Reply:
        """Do the work, and return the reply."""


class Operation(RequestModel):
    """One thing that can be asked of a project. A subclass with a `route` is registered, and must define `run`.

    The class keywords are:

    - `route`: the method and the path below /api/v1, such as "POST stop". A GET changes nothing.
    - `role`: the least role that may call it.
    - `log`: what a workspace's log says of it. Every POST must give this, and None keeps it out of the log.
    - `when_archived`: whether a POST works in an archived project too.
    - `gives_access`: what its reply is, if that lets somebody in. An API token may not call it. Nor may somebody with
      single sign-on alone make a "link", since only a "token" stops working when its maker no longer signs on.
    """

    method: ClassVar[str]
    path: ClassVar[str]
    role: ClassVar[Role]
    log: ClassVar[str | None]
    when_archived: ClassVar[bool]
    gives_access: ClassVar[Access | None]

    def __init_subclass__(
        cls,
        route: str = "",
        role: Role = "owner",
        log: str | None = "",
        when_archived: bool = False,
        gives_access: Access | None = None,
    ) -> None:
        super().__init_subclass__()
        if not route:
            return
        cls.method, cls.path = route.split()
        if (cls.method == "GET") != (log == ""):
            raise TypeError(f"{cls.__name__}: a POST needs `log`, with its words or None, and a GET takes none.")
        cls.role, cls.log, cls.gives_access = role, log or None, gives_access
        cls.when_archived = when_archived or cls.method == "GET"
        OPERATIONS.append(cls)

    def run(self, context: Context) -> Any:
        """Do the work, and return the reply."""
        raise NotImplementedError

    @classmethod
    def reply_type(cls) -> Any:
        """Return the type of what `run` returns."""
        return get_type_hints(cls.run)["return"]

    def log_details(self) -> Mapping[str, object]:
        """Return what the log shows of this request, which by default is all that it names."""
        return {name: value for name, value in self if value != type(self).model_fields[name].default}

    def log_entry(self) -> str | None:
        """Return the log's entry for this request, or None if it gets none."""
        if self.log is None:
            return None
        details = "; ".join(f"{name}: {_shown(value)}" for name, value in self.log_details().items() if value)
        return f"{self.log} ({details})" if details else self.log


class Download(Operation):
    """An operation that writes a file or a folder to `context.files`. Its route sends a folder as a zip file."""

    def file_name(self) -> str:
        """Return the name under which a browser saves it."""
        raise NotImplementedError

    def is_folder(self) -> bool:
        """Return whether it writes a folder."""
        return False


@dataclass(frozen=True)
class Warned:
    """What the caller should know of something that was done."""

    warnings: list[str] = field(default_factory=list)


def _shown(value: object) -> str:
    if is_dataclass(value):
        value = {each.name: own for each in fields(value) if (own := getattr(value, each.name)) != each.default}
    if isinstance(value, dict):
        value = [f"{name} = {_shown(own)}" for name, own in value.items() if own != ""]
    if isinstance(value, list | tuple):
        more = f" and {len(value) - _LISTED:,} more" if len(value) > _LISTED else ""
        return ", ".join(map(_shown, value[:_LISTED])) + more
    text = "yes" if value is True else "none" if value is None else str(value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
