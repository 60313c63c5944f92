"""The default model: one classifier for everybody, and a confusion matrix per labeler."""
