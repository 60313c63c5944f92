"""The methods of `Project` for its published models."""

from crewlabel.client.base import ProjectBase


class ModelMethods(ProjectBase):
    """The methods for its published models."""
