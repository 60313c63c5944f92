"""crowd-kit's categorical methods at their defaults, for votes without features."""

import warnings

import numpy as np
import pandas as pd
from crowdkit import aggregation
from sklearn.base import BaseEstimator

NAMES = ("MajorityVote", "Wawa", "ZeroBasedSkill", "DawidSkene", "OneCoinDawidSkene", "GLAD", "MMSR", "MACE", "KOS")
TWO_CLASSES_ONLY = ("KOS",)


def crowdkit_table(votes: pd.DataFrame) -> pd.DataFrame:
    """Numbered items, labelers and classes, on which crowd-kit is faster than on text."""
    names = {"task": "item", "worker": "labeler", "label": "label"}
    return pd.DataFrame({theirs: pd.factorize(votes[ours], sort=True)[0] for theirs, ours in names.items()})


def aggregated(name: str, votes: pd.DataFrame) -> pd.DataFrame:
    """The columns item and label."""
    # Wawa and ZeroBasedSkill call check_is_fitted, which now refuses anything but a BaseEstimator.
    method = type(name, (getattr(aggregation, name), BaseEstimator), {})()
    with warnings.catch_warnings(action="ignore"):  # its calls to pandas are deprecated
        found = method.fit_predict(crowdkit_table(votes))
    items, classes = np.unique(votes["item"]), np.unique(votes["label"])
    return pd.DataFrame({"item": items[found.index], "label": classes[found.to_numpy(dtype=int)]})
