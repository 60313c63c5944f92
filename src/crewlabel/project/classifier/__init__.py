"""The classifier at work: the sample that measures it, its published versions, and their predictions."""
