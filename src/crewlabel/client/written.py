"""The methods of `Project` for its written answers."""

from collections.abc import Hashable
from dataclasses import astuple, fields

import pandas as pd

from crewlabel.client.results import ResultMethods
from crewlabel.errors import InputError, listing
from crewlabel.operations import written
from crewlabel.project.written.listing import WrittenAnswer


class WrittenMethods(ResultMethods):
    """`question` names a written question. Without it, the answers to all are taken."""

    def written_answers(self, question: str | None = None) -> pd.DataFrame:
        """Return what labelers, you and machines have written: item, labeler, question, text, source, swapped, time."""
        return self._table("written", question=question)

    def written_groups(self, question: str | None = None, search: str = "") -> pd.DataFrame:
        """Return the written answers that have the words in `search`, each with its `group` of alike ones."""
        groups = self.call(written.GroupWritten, question=question, search=search)
        rows = [(number, *astuple(own)) for number, group in enumerate(groups, 1) for own in group.answers]
        return pd.DataFrame(rows, columns=["group", *(each.name for each in fields(WrittenAnswer))])

    def class_from_group(self, group: pd.DataFrame, name: Hashable, question: str | None = None) -> str:
        """Give the items in some rows of `written_groups` a class as your label, and return its question's name.

        The class and the `question` are added if they are new. By default that is "kind of" the written question.
        """
        if not (isinstance(group, pd.DataFrame) and {"item", "question"} <= set(group) and len(group)):
            raise InputError("Give some rows of `written_groups`, such as those whose `group` is 1.")
        if len(asked := group["question"].unique().tolist()) > 1 and question is None:
            raise InputError(f"These are answers to {listing(asked)}. Name the question that gets the class.")
        ids = group["item"].astype(str).unique().tolist()
        return self.call(written.MakeClass, name=name, items=ids, written=asked[0], question=question)
