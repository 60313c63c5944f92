"""Statistics of labels: agreement, and bounds from a random sample."""
