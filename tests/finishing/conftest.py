import numpy as np
import pytest


@pytest.fixture
def seeded(monkeypatch):
    """Seeds the samples of queues and audits, which a project draws without a seed."""
    make, shared = np.random.default_rng, np.random.default_rng(0)
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: shared if seed is None else make(seed))
