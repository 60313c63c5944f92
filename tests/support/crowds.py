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
