"""Labeling in memory, without a project: `Learner`, `aggregate`, the estimators and `Model`."""
