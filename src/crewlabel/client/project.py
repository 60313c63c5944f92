"""The public `Project`. The command, the owner's pages and the routes are adapters around it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from crewlabel.client import display
from crewlabel.client.additions import AdditionMethods
from crewlabel.client.base import OnWarning
from crewlabel.client.classes import ClassMethods
from crewlabel.client.creating import Addresses, plan_from
from crewlabel.client.items import ItemMethods
from crewlabel.client.labelers import LabelerMethods
from crewlabel.client.machines import MachineMethods
from crewlabel.client.models import ModelMethods
from crewlabel.client.numbers import NumberMethods
from crewlabel.client.pipelines import PipelineMethods
from crewlabel.client.queue import QueueMethods
from crewlabel.client.sources import Features, Items, PathLike, path_argument
from crewlabel.client.transports import InProcess, OverHttp
from crewlabel.client.written import WrittenMethods
from crewlabel.operations import work
from crewlabel.operations.downloads import BackUp
from crewlabel.progress import Progress, silent
from crewlabel.project.folder import backups
from crewlabel.project.folder.checking import CheckReport
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.declarations import Settings, as_typed
from crewlabel.strategies import DEFAULT_STRATEGY


class Project(
    AdditionMethods,
    ModelMethods,
    PipelineMethods,
    ItemMethods,
    ClassMethods,
    LabelerMethods,
    MachineMethods,
    NumberMethods,
    QueueMethods,
    WrittenMethods,
):
    """A labeling project. Get one from `Project.create`, `Project.open` or `Project.connect`.

    All three have the same methods. Ids, names and classes are text, and numbers are turned into text.
    A project is safe to share between threads, and closes at the end of a `with` block.
    """

    @staticmethod
    def create(
        folder: PathLike,
        items: Items,
        classes: Iterable[Hashable] | None = None,
        features: Features | None = None,
        *,
        labels: str | None = None,
        questions: Mapping[str, Iterable[Hashable]] | None = None,
        multi_label: Mapping[str, Iterable[Hashable]] | None = None,
        ratings: Mapping[str, Iterable[Hashable]] | None = None,
        written: Iterable[str] | Mapping[str, str] = (),
        only_if: Mapping[str, Mapping[str, Any]] | None = None,
        none_of_these: bool = False,
        show_columns: Iterable[str] = (),
        strategy: str = DEFAULT_STRATEGY,
        strategy_options: Mapping[str, Any] | None = None,
        encoder: str | None = None,
        precision: str | None = None,
        database: str | None = None,
        store: str | None = None,
        lease_seconds: float = 300,
        seed: int = 0,
        progress: Progress | None = None,
        on_warning: OnWarning | None = None,
        cluster: str | None = None,
        **settings: Any,
    ) -> "Project":
        """Make a project in a new folder, and open it.

        `items` is a folder of files, a table's path, or a DataFrame with `item` and perhaps `text`. `features` is
        a path, an array in the items' order, or a DataFrame. `questions`, `multi_label` and `ratings` give further
        questions' classes by name, and `only_if` their conditions, such as {'breed': {'label': 'dog'}}.
        `written` names questions that take free text, or says of each whether it is 'optional' or 'required'.
        A table may also hold conversations or pairs, and pairs need no classes.
        `labels` are those that the items have already: a column, "folders" or "folders:LEVEL". They give the classes.
        `cluster` is as for `open`. Other keywords are settings, or say how tables are read, as for `add`.
        """
        plan, cluster = plan_from(dict(locals())), Addresses.from_python({"cluster": cluster}).cluster
        return create_from_plan(path_argument(folder, "folder"), plan, progress, on_warning, cluster=cluster)

    @staticmethod
    def open(
        folder: PathLike,
        *,
        progress: Progress | None = None,
        on_warning: OnWarning | None = None,
        cluster: str | None = None,
    ) -> "Project":
        """Open the project in a folder, whether or not a server runs on it.

        `progress(task, done, total)` hears of long jobs. `on_warning(text)` replaces `warnings.warn`.
        `cluster` is the address of a Dask scheduler, whose workers do the passes over all items.
        """
        cluster = Addresses.from_python({"cluster": cluster}).cluster
        return local_project(ProjectStorage(path_argument(folder, "folder")), progress, on_warning, cluster=cluster)

    @staticmethod
    def connect(
        url: str, token: str | None = None, *, progress: Progress | None = None, on_warning: OnWarning | None = None
    ) -> "Project":
        """Reach a project through its server. The token ends the owner's link, which may also be given whole."""
        given = Addresses.from_python({"url": url, "token": token})
        project = Project(OverHttp(given.url, given.token, progress or silent), progress, on_warning)
        try:
            project.settings()  # so that a wrong address or token shows at once
        except BaseException:
            project.close()
            raise
        return project

    @staticmethod
    def restore(
        backup: PathLike,
        folder: PathLike,
        *,
        database: str | None = None,
        store: str | None = None,
        on_warning: OnWarning | None = None,
        votes: bool = True,
    ) -> "Project":
        """Make a project in a new folder from a backup, and open it. `database` is a PostgreSQL URL.

        Without `votes`, it is a fresh copy: the same items, classes, settings and machines, and nobody in it.
        """
        source, target = path_argument(backup, "backup"), path_argument(folder, "folder")
        given = Addresses.from_python({"database": database, "store": store})
        backups.restore(source, target, given.database, votes=votes, store=given.store)
        return Project.open(folder, on_warning=on_warning)

    def close(self) -> None:
        """Close the connections to the database or the server."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return display.as_text(self.status)

    def _repr_html_(self) -> str:
        return display.as_html(self.status)

    def settings(self, /, **changes: Any) -> Settings:
        """Change the settings that are named, and return them all. None restores a default."""
        if not changes:
            return self.call(work.ReadSettings)
        return self.call(work.ChangeSettings, **{name: as_typed(value) for name, value in changes.items()})

    def stop(self) -> None:
        """Give out no more items. Those that are out can still be answered."""
        self.call(work.Stop)

    def reopen(self) -> None:
        """Go on after the work has stopped."""
        self.call(work.Reopen)

    def backup(self, output: PathLike) -> list[str]:
        """Write the project to one zip file, also while people label. Return warnings about what it lacks."""
        return self.call(BackUp, path_argument(output, "output")).warnings

    def check(self) -> CheckReport:
        """Look for damage in the votes, the features and the items' files."""
        return self.call(work.Check)


def local_project(
    storage: ProjectStorage, progress: Progress | None = None, on_warning: OnWarning | None = None, **options: Any
) -> Project:
    """Return the project of a folder that is open already. The `options` are those of `InProcess`."""
    transport = InProcess(storage, progress or silent, lambda text: project._warn([text]), **options)
    project = Project(transport, progress, on_warning)
    return project


def create_from_plan(
    folder: Path,
    plan: Plan,
    progress: Progress | None,
    on_warning: OnWarning | None,
    tell: Callable[[str], object] = bool,
    cluster: str | None = None,
) -> Project:
    """Make a project and open it, and `tell` how its items were read. They are encoded when a result needs them."""
    added = create_project(folder, plan, progress or silent)
    tell(added.understood)
    project = local_project(ProjectStorage(folder), progress, on_warning, cluster=cluster)
    project._warn(added.warnings, added.left_out)
    return project
