"""The test for careless labelers: the owner's policy, the assessment of labelers, and check items."""
