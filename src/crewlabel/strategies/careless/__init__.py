"""Testing labelers: the owner's policy, the assessment of a fit, and check items."""
