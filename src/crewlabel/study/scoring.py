"""Measures that compare delivered labels with true ones."""

from collections.abc import Mapping

import pandas as pd


def accuracy(labels: pd.DataFrame, truth: Mapping[str, str]) -> float:
    """Return the share of a labels table's rows that are right. `truth` gives each item's class."""
    return float((labels["label"] == labels["item"].map(truth)).mean())


def calibration_error(labels: pd.DataFrame, truth: Mapping[str, str]) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy, in ten equal-width bins."""
    gaps = labels["confidence"] - (labels["label"] == labels["item"].map(truth))
    bins = (labels["confidence"] * 10).astype(int).clip(upper=9)
    return float(gaps.groupby(bins).sum().abs().sum() / len(labels))
