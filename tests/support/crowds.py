"""Simulated crowds, as tables of votes."""

import numpy as np
import pandas as pd


def votes_of(answers):
    """The votes in a matrix of (items, labelers). Items are numbers, and labelers are p0, p1 and so on."""
    item, labeler = np.indices(answers.shape).reshape(2, -1)
    return pd.DataFrame({"item": item, "labeler": [f"p{number}" for number in labeler], "label": answers.ravel()})


def split_crowd(n_items=240):
    """Votes, true classes and a mask of the hard items, which five labelers get right and the other eleven wrong."""
    rng = np.random.default_rng(0)
    truth, hard = (np.arange(n_items) % 4 == 0).astype(int), np.arange(n_items) % 4 == 1
    answers = np.tile(truth[:, None], 16)
    answers[hard, 5:] = 1
    return votes_of(answers ^ (rng.random(answers.shape) < 0.05)), truth, hard


def crowd_beside_machine(*, machine_is_right, n_items=400):
    """One vote per item, a machine's predictions and the true classes. One side is wrong on every eighth item.

    Nothing but the truth depends on which side that is.
    """
    items = np.arange(n_items)
    of_machine = items % 3
    of_crowd = np.where(items % 8 == 0, (of_machine + 1) % 3, of_machine)
    votes = pd.DataFrame({"item": items, "labeler": [f"p{number % 7}" for number in items], "label": of_crowd})
    predictions = pd.DataFrame({"item": items, "label": of_machine, "confidence": np.where(items % 4, 0.9, 0.7)})
    return votes, predictions, of_machine if machine_is_right else of_crowd
