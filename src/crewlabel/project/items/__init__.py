"""A project's items: reading and adding them, showing them, and noticing that their files are gone."""
