"""Labelers: how they get in, claim items and vote, and how they are paused."""
