"""Turning the paths, DataFrames, arrays and dicts that Python users pass into what operations read and write."""

import io
import os
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from numpy.typing import ArrayLike

from crewlabel.errors import InputError
from crewlabel.formats.locations import location
from crewlabel.formats.tables.frames import table_of
from crewlabel.formats.tables.table import TableSource
from crewlabel.models.features import checked_features
from crewlabel.operations.fields import as_answer, as_text, is_collection
from crewlabel.project.items.sources import FeatureSource, ItemSource

PathLike = str | os.PathLike[str]
Items = PathLike | pd.DataFrame
Features = PathLike | pd.DataFrame | ArrayLike
Tables = Items | Iterable[Items]
SomeNames = Hashable | Iterable[Hashable]


def item_source(items: Items) -> ItemSource:
    """Return a folder, a file or a DataFrame of items as the readers take it."""
    if isinstance(items, pd.DataFrame):
        return table_of(items)
    if not isinstance(items, str | os.PathLike):
        raise InputError(
            f"`items` must be a folder, a table's path or a DataFrame, but it is a {type(items).__name__}. "
            "For a list of ids, give pandas.DataFrame({'item': ids})."
        )
    return location(items)


def feature_source(features: Features | None, items: Items) -> FeatureSource | None:
    """Return a file, a DataFrame or an array of features as the readers take it."""
    if isinstance(features, pd.DataFrame):
        # Two cuts of one table share its row numbers, which are then no ids.
        is_aligned = isinstance(items, pd.DataFrame) and features.index.equals(items.index)
        is_numbered = features.index.name is None and pd.api.types.is_integer_dtype(features.index)
        return table_of(features.reset_index(drop=True) if is_aligned and is_numbered else features)
    if isinstance(features, str | os.PathLike):
        return Path(features)
    return None if features is None else checked_features(features)


def table_sources(tables: Tables) -> list[TableSource]:
    """Return one or several paths or DataFrames as the readers take them."""
    several = list(tables) if is_collection(tables) and not isinstance(tables, pd.DataFrame) else [tables]  # type: ignore[arg-type]
    if not several or not all(isinstance(table, str | os.PathLike | pd.DataFrame) for table in several):
        raise InputError("`votes` must be a table's path, a DataFrame, or a list of these.")
    return [table_of(table) if isinstance(table, pd.DataFrame) else Path(table) for table in several]  # type: ignore[arg-type]


def output_target(target: PathLike | BinaryIO) -> Path | BinaryIO:
    """Return where a result is written: a path, or a stream that takes bytes."""
    if isinstance(target, str | os.PathLike):
        return Path(target)
    if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
        raise InputError(f"`output` must be a path or a binary stream, but it is a {type(target).__name__}.")
    return target


def answers_by_item(given: "Mapping[Any, Any] | pd.Series[Any]", question: str | None) -> dict[str, dict[str, Any]]:
    """Return answers by item and question. Each is given as an answer to `question`, or as a dict by question."""
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(f"Labels must be a dict by item, such as {{'a.jpg': 'cat'}}, not a {type(given).__name__}.")
    answers: dict[str, dict[str, Any]] = {}
    for item, own in given.items():
        by_question = own if isinstance(own, Mapping) else {question: own}
        answer = {as_text(name): as_answer(each) for name, each in by_question.items()}
        if answers.setdefault(as_text(item), answer) != answer:
            raise InputError(f"The item {as_text(item)!r} is given twice, with different labels. Keep one.")
    return answers


def path_argument(value: PathLike, name: str) -> Path:
    """Return an argument as a Path, or raise InputError."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"`{name}` must be a path, but it is a {type(value).__name__}.")
    return Path(value)
