import numpy as np
import pytest

from crewlabel.strategies.stopping import has_plateaued, votes_to_reach

VOTES = np.arange(0, 2001, 20)


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        (np.minimum(0.5 + VOTES / 2000, 0.9), True),
        (0.5 + VOTES / 5000, False),
        (0.9 - 0.05 * np.exp(-(((VOTES - 1750) / 80) ** 2)), False),
    ],
    ids=["flat", "rising", "back where it was"],
)
def test_only_a_still_estimate_is_settled(estimate, expected):
    assert has_plateaued(VOTES, estimate, 1000) == expected


def test_a_short_record_is_not_settled():
    assert not has_plateaued(VOTES[:8], np.full(8, 0.9), 100)
    assert not has_plateaued(VOTES[::100], np.full(2, 0.9), 100)
    assert not has_plateaued(VOTES[:0], np.zeros(0), 100)


def test_the_forecast_extends_a_power_law_but_not_far():
    estimate = 1 - 0.1 * np.sqrt(2000 / np.maximum(VOTES, 20))
    assert [votes_to_reach(target, VOTES, estimate) for target in (0.8, 0.95, 0.999)] == [0, 6000, None]
    assert votes_to_reach(0.95, VOTES, np.full(len(VOTES), 0.9)) is None
