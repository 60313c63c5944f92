"""Votes, labels and models on their way into and out of a project."""
