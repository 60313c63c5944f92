"""The order in which the owner is asked, on a pool of clusters of which nothing is known yet."""

import numpy as np
import pandas as pd
import pytest
from support.data import blobs

from crewlabel import Project

N_CLASSES = 8


@pytest.mark.parametrize("goal", ["mend", "target"])
def test_the_owners_first_items_cover_every_class_of_a_sorted_pool(tmp_path, goal):
    features, truth = blobs(400, N_CLASSES, noise=0.1)
    order = np.argsort(truth)
    items, classes = pd.DataFrame({"item": order}), list(map(str, range(N_CLASSES)))
    with Project.create(tmp_path / "job", items, classes, features[order]) as project:
        project.settings(target=0.95)
        project.refit()
        asked = project.owner_queue(12, goal=goal)
    assert len({truth[int(item)] for item in asked}) == N_CLASSES
