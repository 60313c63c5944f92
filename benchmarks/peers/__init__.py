"""Other libraries' methods, behind the interface that the replay asks of `Learner`."""
