"""The paper's own solver, kept plain so that tests and benchmarks can hold the fast one to it.

One labeler's terms of Eq. 3 and 4, over the whole share: `gram` is (share, share), and vote v is the
sign `signs[v]` on item `rows[v]` of the share, whoever cast it.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from crewlabel.models.arrays import Floats, Ints


def objective(alpha: Floats, gram: Floats, rows: Ints, signs: Floats, ridge: float) -> tuple[float, Floats]:
    """Return the value of Eq. 3, Σ log(1 + e^(-y·Kα)) + λ αᵀKα, and its gradient, Eq. 4."""
    scores = gram @ alpha
    margins = signs * scores[rows]
    value = np.logaddexp(0.0, -margins).sum() + ridge * alpha @ scores
    pull = np.bincount(rows, weights=signs * expit(-margins), minlength=len(alpha))
    return float(value), gram @ (2 * ridge * alpha - pull)


def solve(gram: Floats, rows: Ints, signs: Floats, ridge: float, start: Floats | None = None) -> Floats:
    """Minimise Eq. 3 by L-BFGS-B at SciPy's default tolerances, and return α."""
    alpha = np.zeros(len(gram)) if start is None else start
    result = minimize(lambda point: objective(point, gram, rows, signs, ridge), alpha, jac=True, method="L-BFGS-B")
    return result.x
