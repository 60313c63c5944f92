"""The answers that we and each peer need for the same accuracy, from the same items and people."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from report import share

from job.measures import SHARES, Curves, Measure, Verdict, accuracy_at, crowd_run
from job.pools import Pool
from job.runs import Run

PEERS = ("Uncertainty sampling", "ActiveLab", "SetFit")
POOLS = ("sentiment_polarity", "banking77", "stance", "labelme", "flowers")
_COMPARED = (0.025, 0.1, 0.25)  # answers per item, whose accuracy with the peer is the one to reach
_SETFIT_SHARES = (0.025, 0.1)
# Small models, since one of the larger ones takes five minutes of a core for each budget.
_SETFIT_MODELS = {
    "sentiment_polarity": "intfloat/e5-small-v2",
    "banking77": "sentence-transformers/all-MiniLM-L6-v2",
    "stance": "intfloat/e5-small-v2",
}
_SETFIT_STEPS = 50


def comparisons(folder: Path) -> Iterator[Measure]:
    """A measure for each pool, for the crowd and for the owner alone, and for each peer that can take the pool."""
    for pool in (Pool(folder / name) for name in POOLS):
        for who, run in (("crowd", crowd_run(pool)), ("owner", Run(pool, "owner", SHARES))):
            for peer in PEERS if pool.folder.name in _SETFIT_MODELS else PEERS[:-1]:
                judge = functools.partial(_compared, peer, who)
                yield Measure("peers", f"The {who}'s answers, against {peer}", "Fewer", [run], judge, seeds=3)


def peer_curve(peer: str, who: str, pool: Pool) -> pd.Series:
    """A peer's accuracy by number of answers, named after its embedding."""
    from job import peer_curves  # only this part needs the peers' libraries

    if peer == "SetFit":
        model = _SETFIT_MODELS[pool.folder.name]
        return peer_curves.setfit_curve(pool, who, pool.budgets(_SETFIT_SHARES), model, _SETFIT_STEPS)
    return peer_curves.active_curve(peer, pool, who, pool.budgets(SHARES))


def _compared(peer: str, who: str, pool: Pool, curves: Curves) -> Verdict:
    """The peer has reached an accuracy when it first gets there. We have only once we stay there."""
    theirs = peer_curve(peer, who, pool)
    answers = np.arange(pool.budgets(SHARES)[-1] + 1)
    ours, other = accuracy_at(curves, answers), np.interp(answers, theirs.index, theirs, left=0)
    cells, is_met = [], True
    for level in theirs[theirs.index.isin(pool.budgets(_COMPARED))]:
        needed, needed_by_peer = answers[ours < level].max(initial=-1) + 1, answers[other >= level].min()
        cells.append(f"{share(level)}: {needed if needed in answers else 'not reached'} against {needed_by_peer}")
        is_met &= needed < needed_by_peer
    return Verdict(f"{'; '.join(cells)} ({theirs.name.rpartition('/')[2]})", is_met)
