"""Evidence in, results out. `Learner`, `aggregate` and the worker each describe a `Job`, and fit it with a `Fitter`.

It has no I/O, no clock and no global randomness. Items, labelers, questions and classes are numbered from 0.
"""
