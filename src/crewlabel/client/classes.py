"""The methods of `Project` that change its questions and their classes."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from crewlabel.client.base import ProjectBase, table_of_rows
from crewlabel.operations import classes as operations
from crewlabel.project.settings.classes import ClassRow
from crewlabel.questions import DEFAULT_KIND


class ClassMethods(ProjectBase):
    """`question` may be left out wherever the project has only one. No change loses a vote."""

    def classes(self) -> pd.DataFrame:
        """Return all classes, with the columns question, name, description, group and state."""
        return table_of_rows(self.call(operations.ReadClasses), ClassRow, str)

    def add_class(self, name: Hashable, question: str | None = None, *, items: Iterable[Hashable] = ()) -> None:
        """Add a class, and give it to these items. With items, it may also be a class that is in use.

        The name of a merged, retired or deleted class brings that back.
        """
        self.call(operations.AddClass, name=name, question=question, items=items)

    def rename_class(self, name: Hashable, to: Hashable, question: str | None = None) -> None:
        """Give a class another name."""
        self.call(operations.RenameClass, name=name, to=to, question=question)

    def merge_class(self, name: Hashable, into: Hashable, question: str | None = None) -> None:
        """Count every vote and label for one class as another."""
        self.call(operations.MergeClass, name=name, to=into, question=question)

    def split_class(self, name: Hashable, into: Iterable[Hashable], question: str | None = None) -> None:
        """Replace a class by several. Its votes count as "one of these", and only its items are asked about again."""
        self.call(operations.SplitClass, name=name, into=into, question=question)

    def retire_class(self, name: Hashable, question: str | None = None) -> None:
        """Stop offering a class to labelers. Items keep it as their label."""
        self.call(operations.RetireClass, name=name, question=question)

    def delete_class(self, name: Hashable, question: str | None = None) -> None:
        """Take a class out. Its votes no longer count, so its items are asked about again."""
        self.call(operations.DeleteClass, name=name, question=question)

    def describe_class(
        self, name: Hashable, description: str | None = None, question: str | None = None, *, group: str | None = None
    ) -> None:
        """Set what labelers read beside a class, and its group. None leaves either as it is, and "" removes it."""
        self.call(operations.DescribeClass, name=name, description=description, question=question, group=group)

    def allow_none_of_these(self, question: str | None = None) -> None:
        """Let labelers answer "none of these", and write what the item is instead."""
        self.call(operations.AllowNoneOfThese, question=question)

    def add_question(
        self,
        name: str,
        classes: Iterable[Hashable] = (),
        kind: str = DEFAULT_KIND.name,
        *,
        only_if: Mapping[str, Any] | None = None,
        required: bool = False,
    ) -> None:
        """Ask a further question: a single_choice, a multi_label, a rating from lowest to highest, or a written one.

        A written question has no classes, and may be `required`.
        `only_if` names an earlier question and the answers after which this one is asked: {'label': ['cat', 'dog']}.
        """
        plan = {"name": name, "classes": classes, "kind": kind, "only_if": only_if, "required": required}
        self._warn(self.call(operations.AddQuestion, **plan).warnings)

    def clusters(self, question: str | None = None) -> pd.DataFrame:
        """Return groups of alike items that got "none of these" or fit no class well. Each may be a missing class.

        There is a row per item, the most typical first, with the columns cluster, reason, item, text and notes.
        """
        self.refit()
        rows = [
            (number, cluster.reason, item.name, item.text, "; ".join(cluster.notes))
            for number, cluster in enumerate(self.call(operations.SuggestClusters, question=question), 1)
            for item in cluster.items
        ]
        return pd.DataFrame(rows, columns=["cluster", "reason", "item", "text", "notes"])
