"""The methods of `Project` that give its results."""

import io
import json
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, cast

import pandas as pd

from crewlabel.client.base import ProjectBase, table_of_rows
from crewlabel.client.sources import (
    Features,
    Items,
    PathLike,
    feature_source,
    item_source,
    output_target,
)
from crewlabel.formats.archives.model_files import is_onnx
from crewlabel.formats.files import spreading
from crewlabel.library.model import Model, load_model
from crewlabel.operations.downloads import Export, export_format
from crewlabel.operations.fields import read_options
from crewlabel.operations.pairs import ReadLeanings
from crewlabel.project.exchange import predicting
from crewlabel.project.exchange.exporting import Exported
from crewlabel.project.review.leanings import Leaning


class ResultMethods(ProjectBase):
    """Each result reflects every stored vote."""

    def labels(
        self,
        question: str | None = None,
        *,
        audit: int | None = None,
        probabilities: bool = False,
        machines: bool = False,
        split: bool = False,
    ) -> pd.DataFrame:
        """Return the labels, a row per item and question.

        `audit` gives them as that audit scored them. `machines` adds a column with each machine's own answer.
        `split` adds one that says `train` or `test`, and leaves out the near-duplicates of test items.
        """
        options = {"probabilities": probabilities, "machines": machines, "split": split}
        return self._table("labels", question=question, audit=audit, **options)

    def issues(self) -> pd.DataFrame:
        """Return what `crewlabel.clean` does for the labels that the items came with, after all answers so far."""
        return self._table("issues")

    def votes(self, question: str | None = None) -> pd.DataFrame:
        """Return the live votes, oldest first."""
        return self._table("votes", question=question)

    def labelers(self) -> pd.DataFrame:
        """Return each labeler's votes, status and estimated accuracy."""
        return self._table("labelers")

    def leanings(self) -> pd.DataFrame:
        """Return how often people and machines choose a pair's first side, and its longer one, with 95% intervals."""
        return table_of_rows(self.call(ReadLeanings), Leaning)

    def pay(self) -> pd.DataFrame:
        """Return the pay sheet."""
        return self._table("pay")

    def model(self, question: str | None = None) -> Model:
        """Return the classifier for new items, of one question or of all that have answers. `Model.save` keeps it."""
        with tempfile.TemporaryDirectory() as scratch:
            self.export(path := Path(scratch, "model.npz"), "model", question=question)
            return load_model(path)

    def predict(
        self,
        items: Items,
        features: Features | None = None,
        *,
        probabilities: bool = False,
        accuracy: float | None = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Return labels for new items, which are given as for `add`, and are encoded on this machine.

        With `accuracy`, a label is empty where the classifier cannot keep that.
        """
        source, given, options = item_source(items), feature_source(features, items), read_options(reading)
        wanted: dict[str, Any] = {"probabilities": probabilities, "accuracy": accuracy}
        table, read = predicting.predict([self.model()], source, given, self._progress, options, **wanted)
        self._warn(read.warnings, read.left_out)
        return table

    def export(
        self,
        output: PathLike | BinaryIO,
        what: str = "labels",
        format: str | None = None,
        *,
        question: str | None = None,
        audit: int | None = None,
        probabilities: bool = False,
        raw: bool = False,
        url_prefix: str | None = None,
        machines: bool = False,
        wide: bool = False,
        split: bool = False,
    ) -> Exported:
        """Write a table, such as the labels or the votes, or the model to a path or a stream, as `export` does."""
        target = output_target(output)
        options = {"question": question, "audit": audit, "probabilities": probabilities, "raw": raw}
        options |= {"url_prefix": url_prefix, "machines": machines, "wide": wide, "split": split}
        chosen = export_format(what, format, target) or "csv"
        is_spread = chosen == "onnx" and isinstance(target, Path) and is_onnx(target)
        with spreading(cast(Path, target), "model") if is_spread else nullcontext(target) as place:
            exported = self.call(Export, place, what=what, format=chosen, **options)
        self._warn(exported.warnings)
        return exported

    def _table(self, what: str, **options: Any) -> pd.DataFrame:
        """Return an export as a DataFrame. It goes through Parquet, so that both transports give the same."""
        self.export(file := io.BytesIO(), what, "parquet", **options)
        table = pd.read_parquet(file)
        if "question" not in table or "label" not in table:
            return table
        # Parquet gives lists back as arrays, or as JSON where the column also holds single classes.
        is_list = table["question"].map({each.question: each.multiple for each in self.status().questions})
        for column in table.filter(regex="^(label$|machine_)") if is_list.any() else ():
            cells = zip(table[column].tolist(), table[column].notna(), is_list, strict=True)
            labels = [(_as_list(cell) if listed else cell) if known else None for cell, known, listed in cells]
            table[column] = pd.Series(labels, dtype=object)
        return table


def _as_list(cell: Any) -> list[str]:
    return list(json.loads(cell) if isinstance(cell, str) else cell)
