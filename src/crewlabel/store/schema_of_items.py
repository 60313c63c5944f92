"""Further indexes of the items."""
