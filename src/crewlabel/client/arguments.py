"""Turning what Python users pass into what the use cases take. Ids, names and classes are text in a project."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crewlabel.errors import InputError, listing
from crewlabel.formats.locations import location
from crewlabel.formats.tables.frames import table_of
from crewlabel.formats.tables.table import ReadOptions, TableSource, cell_text
from crewlabel.models.features import checked_features
from crewlabel.project.items.sources import FeatureSource, ItemSource

PathLike = str | os.PathLike[str]
Items = PathLike | pd.DataFrame
Features = PathLike | pd.DataFrame | ArrayLike
Tables = Items | Iterable[Items]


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


def feature_source(features: Features | None) -> FeatureSource | None:
    """Return a file, a DataFrame or an array of features as the readers take it."""
    if isinstance(features, pd.DataFrame):
        return table_of(features)
    if isinstance(features, str | os.PathLike):
        return Path(features)
    return None if features is None else checked_features(features)


def table_sources(tables: Tables) -> list[TableSource]:
    """Return one or several paths or DataFrames as the readers take them."""
    several = list(tables) if _is_collection(tables) and not isinstance(tables, pd.DataFrame) else [tables]  # type: ignore[arg-type]
    if not several or not all(isinstance(table, str | os.PathLike | pd.DataFrame) for table in several):
        raise InputError("`votes` must be a table's path, a DataFrame, or a list of these.")
    return [table_of(table) if isinstance(table, pd.DataFrame) else Path(table) for table in several]  # type: ignore[arg-type]


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    """Return the keywords that say how tables are read."""
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option {listing(unknown)}. Tables are read with {listing(known, 9)}.")
    return ReadOptions(**{name: value for name, value in options.items() if value is not None})


def as_text(value: object) -> str:
    """Return an id, a name or a class as a table's cell would give it, so that 1 and "1" are the same."""
    return cell_text(value.item() if isinstance(value, np.generic) else value)


def as_texts(values: Iterable[Any]) -> list[str]:
    """Return names as text. They may be given one by one, or in lists."""
    return [as_text(name) for value in values for name in (value if _is_collection(value) else [value])]


def class_list(classes: Iterable[Hashable]) -> list[str]:
    """Return a question's classes as text."""
    if not _is_collection(classes):
        raise InputError(f"Classes must be a list, such as ['cat', 'dog'], but they are {classes!r}.")
    return [as_text(name) for name in classes]


def answers_by_item(given: "Mapping[Any, Any] | pd.Series[Any]", question: str | None) -> dict[str, dict[str, Any]]:
    """Return answers by item and question. Each is given as an answer to `question`, or as a dict by question."""
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(f"Labels must be a dict by item, such as {{'a.jpg': 'cat'}}, not a {type(given).__name__}.")
    by_item = {item: own if isinstance(own, Mapping) else {question or "": own} for item, own in given.items()}
    return {as_text(item): {name: _answer(each) for name, each in own.items()} for item, own in by_item.items()}


def _answer(value: Any) -> str | list[str] | None:
    if _is_collection(value):
        return [as_text(name) for name in value]
    return None if pd.isna(value) else as_text(value)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
