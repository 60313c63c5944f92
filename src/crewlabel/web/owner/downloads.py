"""The name by which the workspace's routes still import `download`."""

from crewlabel.web.downloads import download

__all__ = ["download"]
