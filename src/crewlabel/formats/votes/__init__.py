"""Reading votes and the owner's labels from tables."""
