"""The methods of `Project` for its additions."""

from crewlabel.client.base import ProjectBase


class AdditionMethods(ProjectBase):
    """The methods for its additions."""
