"""Arrays in files without pickles: model files, snapshots and frozen labels."""
