"""Running an encoder on items, in this process or on a cluster."""
