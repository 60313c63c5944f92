"""The use cases of a project. Only here do strategies meet the store."""
