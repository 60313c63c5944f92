"""The methods of `Project` for its additions."""

import pandas as pd

from crewlabel.client.base import ProjectBase, table_of_rows
from crewlabel.operations.additions import DismissAddition, ReadAdditions
from crewlabel.project.additions.reports import Addition


class AdditionMethods(ProjectBase):
    """An addition is the items that one call of `add` brought. The first has the number 1."""

    def additions(self) -> pd.DataFrame:
        """Return a row for each addition, with its `estimated_accuracy` from `low` to `high`, and any `drift`.

        `unlike` is the share of its items that are unlike the earlier ones, and `risen` names the classes that have
        become more common, by `class_shift` in all.
        """
        self.refit()
        found = self.call(ReadAdditions)
        table = table_of_rows(found, Addition).drop(columns="shifts")
        shares = dict.fromkeys(["estimated_accuracy", "low", "high", "unlike", "class_shift"], float)
        risen = ["; ".join(each.label for each in own.shifts) for own in found]
        table = table.astype({**shares, "drift": bool, "time": float})
        return table.assign(time=pd.to_datetime(table["time"], unit="s", utc=True).dt.floor("s"), risen=risen)

    def dismiss_addition(self, number: int, *, undo: bool = False) -> None:
        """Say that an addition needs no attention. `undo` takes that back."""
        self.call(DismissAddition, number=number, undo=undo)
