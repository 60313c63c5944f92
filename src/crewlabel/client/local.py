"""The name by which a project on an open folder is still made elsewhere."""

from crewlabel.client.project import local_project as LocalProject

__all__ = ["LocalProject"]
