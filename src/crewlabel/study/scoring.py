"""Measures that compare delivered labels with true ones."""

from collections.abc import Mapping

import pandas as pd


def accuracy(labels: pd.DataFrame, truth: Mapping[str, str]) -> float:
    """Return the share of a labels table's rows that are right. `truth` gives each item's class."""
    return float((labels["label"] == labels["item"].map(truth)).mean())
