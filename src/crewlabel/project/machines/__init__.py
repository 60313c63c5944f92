"""A project's machines: adding and removing them, and where they stand."""
