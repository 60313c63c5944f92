"""The methods of `Project` for the programs that follow it."""

from crewlabel.client.base import ProjectBase


class PipelineMethods(ProjectBase):
    """The methods for the programs that follow it."""
