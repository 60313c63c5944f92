"""Predicting labels for items that are not in the project."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions
from crewlabel.library.model import Model, kind_of
from crewlabel.library.tables import labels_table, with_probabilities
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.joining import encode_joined
from crewlabel.project.items.sources import FeatureSource, ItemSource, Source, check_comparable, in_order, read_source


def predict(
    models: Sequence[Model],
    path: ItemSource,
    features: FeatureSource | None = None,
    progress: Progress = silent,
    reading: ReadOptions = DEFAULT_OPTIONS,
    *,
    probabilities: bool = False,
    accuracy: float | None = None,
) -> tuple[pd.DataFrame, Source]:
    """Return the table of labels for new items, and the source that was read.

    The models must all come from one project. With `accuracy`, a label is empty where they abstain.
    """
    model = Model.joined(models)
    warnings = [] if accuracy is None else model.check_accuracy(accuracy)
    source = in_order(read_source(path, features, progress, reading), model.columns)
    check_comparable(source, model.spec, model.n_features_in_)
    if model.spec:
        shown = model.shown_columns if source.items[0].text and not source.items[0].files else ()
        if missing := [name for name in shown if name not in source.other_columns]:
            raise InputError(f"The model reads the columns {listing(missing)} too. Add them to the table.")
        source = replace(source, items=[item.as_seen(shown) for item in source.items])
        source = encode_joined(source, model.spec, progress)
    names = [item.name for item in source.items]
    rows, none, tables = np.arange(len(names)), np.zeros(len(names), int), []
    for own, label, confidence, chances, answered in model.predictions(np.asarray(source.vectors), accuracy):
        labels = Labels(own.question, tuple(own.classes), rows, label, confidence, none, none > 0, kind_of(own).name)
        table = labels_table(names, labels)
        if not answered.all():
            table["label"] = table["label"].astype(object).where(answered, None)
            table["source"] = table["source"].where(answered, "none")
        tables.append(with_probabilities(table, own.classes, chances) if probabilities else table)
    table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
    return table, replace(source, warnings=source.warnings + warnings)
