"""Simulated and replayed crowds. Only here are true labels known."""
