"""Projects whose classifier has been measured on a random sample, and can be published."""

import numpy as np
import pandas as pd

from crewlabel import Project
from support.data import CLASSES, blobs, true_class

CAT, DOG, UNCLEAR = np.eye(3, 8)[0].tolist(), np.eye(3, 8)[1].tolist(), [0.5, 0.5, 0.5, 0, 0, 0, 0, 0]


def vote(project, numbers, label=true_class):
    names = [f"i{number:03}" for number in numbers]
    project.import_votes(pd.DataFrame({"item": names, "labeler": "ann", "label": list(map(label, names))}))


def answer_sample(project, size):
    """Unlike an audit's, this sample is seeded."""
    names = [f"i{number:03}" for number in np.random.default_rng(0).permutation(project.status().items)[:size]]
    project.decide({name: true_class(name) for name in names}, sampled=True)


def of_features(folder, *, sample=60, **options):
    """A project of 90 rows, with 30 votes and `sample` random answers. It can promise 90%."""
    pool = pd.DataFrame({"item": [f"i{number:03}" for number in range(90)]})
    project = Project.create(folder, pool, CLASSES, blobs(90, noise=0.15)[0], on_warning=bool, **options)
    vote(project, range(30))
    if sample:
        answer_sample(project, sample)
    return project
