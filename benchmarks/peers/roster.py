"""The peers of the replay, and the settings that each may choose from."""

from dataclasses import dataclass

from peers.annotator_regression import AnnotatorRegression
from peers.crowdlab import ActiveLab, Crowdlab
from peers.dawid_skene import DawidSkene, OneCoinDawidSkene
from peers.majority import Majority

Setting = dict[str, float]


@dataclass(frozen=True)
class Peer:
    """One fit to all votes is cheap beside the replays, so it also tries the `wider` settings."""

    title: str
    method: type[Majority]
    libraries: list[str]
    settings: list[Setting]
    wider: list[Setting]


_FEW_ROUNDS, _MORE_ROUNDS = [{"rounds": 5}], [{"rounds": 20}, {"rounds": 100}]

# Cheapest first.
PEERS = {
    "majority": Peer("Majority vote", Majority, [], [{}], []),
    "dawid-skene": Peer("Dawid-Skene", DawidSkene, ["crowd-kit"], _FEW_ROUNDS, _MORE_ROUNDS),
    "one-coin": Peer("One-coin Dawid-Skene", OneCoinDawidSkene, ["crowd-kit"], _FEW_ROUNDS, _MORE_ROUNDS),
    "crowdlab": Peer("CROWDLAB", Crowdlab, ["cleanlab"], [{"c": 0.3}, {"c": 3}], [{"c": 30}]),
    "annotator-lr": Peer(
        "AnnotatorLogisticRegression",
        AnnotatorRegression,
        ["scikit-activeml"],
        [{"c": c, "trust": 3, "rounds": 5} for c in (1, 10)],
        [{"c": c, "trust": 1, "rounds": 20} for c in (1, 10)],
    ),
    "activelab": Peer("ActiveLab", ActiveLab, ["cleanlab"], [{"c": 1}], []),
}
