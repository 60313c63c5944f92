"""The operations on a project as a whole: its status, its settings, and whether the work goes on."""

from collections.abc import Mapping

from pydantic import ConfigDict

from crewlabel.operations.base import Context, Operation
from crewlabel.project.folder.checking import CheckReport, check
from crewlabel.project.settings import changing
from crewlabel.project.settings.declarations import SETTINGS, Settings, as_typed
from crewlabel.project.snapshots.forecast import read_learning_curve
from crewlabel.project.status import Status, read_status
from crewlabel.store.learning_curve import CurvePoint


class ReadStatus(Operation, route="GET status"):
    """Return the project's status. Counts are live, and estimates are as of the last refit.

    With `quick`, `voted_items` is as of the last refit too, so that a large project answers as fast as a small one.
    """

    quick: bool = False

    def run(self, context: Context) -> Status:
        return read_status(context.storage, quick=self.quick)


class ReadLearningCurve(Operation, route="GET learning-curve"):
    """List how the votes and the estimated accuracy have grown."""

    def run(self, context: Context) -> list[CurvePoint]:
        return [point for point in read_learning_curve(context.storage) if point.votes]


class Refit(Operation, route="POST refit", log=None, when_archived=True):
    """Wait until the worker has learned from all votes so far."""

    def run(self, context: Context) -> None:
        context.worker.results()


class Check(Operation, route="GET check"):
    """Look for damage in the votes, the features and the items' files."""

    def run(self, context: Context) -> CheckReport:
        return check(context.storage, context.progress)


class ReadSettings(Operation, route="GET settings"):
    """Return the settings."""

    def run(self, context: Context) -> Settings:
        return changing.read_settings(context.storage)


class ChangeSettings(Operation, route="POST settings", log="Changed the settings"):
    """Change the settings that are named. null or "" resets one, and true and false stand for on and off."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | bool | int | float | None]

    def run(self, context: Context) -> Settings:
        return changing.change_settings(context.storage, {name: as_typed(value) for name, value in self})

    def log_details(self) -> Mapping[str, object]:
        known = ((SETTINGS.get(name.replace("_", "-")), value) for name, value in self)
        return {setting.title: as_typed(value) or "unset" for setting, value in known if setting}


class Stop(Operation, route="POST stop", log="Stopped the work"):
    """Stop giving out items."""

    def run(self, context: Context) -> None:
        changing.stop(context.storage)


class Reopen(Operation, route="POST reopen", log="Reopened the work"):
    """Give out items again after the work has stopped."""

    def run(self, context: Context) -> None:
        changing.reopen(context.storage)
