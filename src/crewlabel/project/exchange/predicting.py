"""Predicting labels for items that are not in the project."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.encoders import stored_spec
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
) -> tuple[pd.DataFrame, Source]:
    """Return the table of labels for new items, and the source that was read.

    The models must all come from one project.
    """
    encoder = stored_spec(models[0].encoder) if models[0].encoder else None
    source = in_order(read_source(path, features, progress, reading), models[0].columns)
    check_comparable(source, encoder, models[0].n_features_in_)
    if encoder:
        shown = models[0].shown_columns if source.items[0].text and not source.items[0].files else ()
        if missing := [name for name in shown if name not in source.other_columns]:
            raise InputError(f"The model reads the columns {listing(missing)} too. Add them to the table.")
        source = replace(source, items=[item.as_seen(shown) for item in source.items])
        source = encode_joined(source, encoder, progress)
    names = [item.name for item in source.items]
    tables = []
    for model in models:
        chances = model.predict_proba(np.asarray(source.vectors))
        label, confidence = kind_of(model).likeliest(chances)
        none, kind = np.zeros(len(names), int), kind_of(model).name
        labels = Labels(
            model.question, tuple(model.classes), np.arange(len(names)), label, confidence, none, none > 0, kind
        )
        table = labels_table(names, labels)
        tables.append(with_probabilities(table, model.classes, chances) if probabilities else table)
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True), source
