"""Everything slow: encoding items and refitting the model. Only this package publishes snapshots."""
