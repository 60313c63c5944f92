"""Reading how the owner's labels were chosen, which no export says."""

from crewlabel import Project
from crewlabel.store import decisions, questions


def stored_choices(folder):
    """Return the choice of each of the owner's labels for a project's first question, in the items' order."""
    with Project.open(folder) as project, project.storage.database.reading() as tx:
        return [own.choice for own in decisions.read(tx, questions.read(tx)[0]).values()]
