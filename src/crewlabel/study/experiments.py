"""What a study compares, and the presets for the paper's five figures."""

from dataclasses import dataclass, replace

from crewlabel.errors import InputError
from crewlabel.study.crowds import CrowdPlan

_INDEPENDENT = ("mial", "mirl", "svm-mial", "svm-mirl")
_SINGLE = ("mval", "svm-mval", "ml-bernoulli", "ml-gaussian")
_ALL = ("cal", "cal-hinge", "crl", *_INDEPENDENT, *_SINGLE, "pooled")
_REALISTIC = CrowdPlan(errors=(0.05, 0.3), careless=2, confusions=2, unevenness=10)


@dataclass(frozen=True)
class Experiment:
    """A comparison of several methods on one crowd.

    `tasks` sets `each` of the large classes, or the `largest`, against the rest, or keeps the `whole` data.

    With `recorded`, the data's own votes are replayed if it has any, and the `crowd` only stands in for them. `period`
    is the votes between refits; the paper's is one per labeler.
    """

    name: str
    title: str
    methods: tuple[str, ...]
    crowd: CrowdPlan
    tasks: str = "each"
    recorded: bool = False
    votes: int = 600
    period: int | None = None
    seeds: int | None = None
    careless: str = "off"


PRESETS: dict[str, list[Experiment]] = {
    "clean": [
        Experiment(
            "clean", "Figure 1: clean labels", ("cal", "cal:ensemble=sum", "crl", *_INDEPENDENT, "pooled"), CrowdPlan()
        )
    ],
    "noise": [
        Experiment(
            f"noise-{percent}",
            f"Figure 2: {percent}% noise",
            ("cal", "cal:ensemble=sum", "crl", "svm-mial"),
            CrowdPlan(errors=(percent / 100, percent / 100)),
        )
        for percent in (5, 15, 25, 35)
    ],
    "crowd": [Experiment("crowd", "Figure 3: a crowd, many classes", _ALL, _REALISTIC, "whole", True, 1000)],
    "irresponsible": [
        Experiment(
            "irresponsible",
            "Figure 4: five irresponsible labelers among 22",
            ("cal", "cal-hinge", *_INDEPENDENT, "pooled"),
            CrowdPlan(22, (0.05, 0.05), careless=5),
        )
    ],
    "crowd-binary": [
        Experiment(
            "crowd-binary",
            "Figure 5: a crowd, two classes",
            _ALL,
            replace(_REALISTIC, confusions=0),
            "largest",
            True,
            2000,
        )
    ],
}
PRESETS["paper"] = [experiment for own in PRESETS.values() for experiment in own]

OWN = Experiment("own", "All classes", ("pooled", "random", "cal"), CrowdPlan(errors=(0.05, 0.3)), "whole", True, 1000)


def preset(name: str) -> list[Experiment]:
    """Return the experiments of the named preset."""
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name]
