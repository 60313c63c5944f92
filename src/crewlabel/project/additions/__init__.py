"""Additions: noting them, comparing them with the earlier items, and what needs the owner's attention."""
