"""The first release's tests in this folder are never edited, so that no rewrite can weaken them.

They reach some internal code by the names that it had then. This file says where that code is today.
"""

import sys
from types import SimpleNamespace

from support import crew

from crewlabel.cli import delivery
from crewlabel.formats.archives import model_files
from crewlabel.formats.tables import writing
from crewlabel.formats.tools.datasets import TOOL_FORMATS
from crewlabel.project import folder
from crewlabel.project.exchange import predicting, tables
from crewlabel.project.folder import backups, checking, storage
from crewlabel.project.labelers import invitations, labeling
from crewlabel.project.settings import declarations
from crewlabel.web.labeler import pages

MOVED = {
    "formats.model_files": model_files,
    "formats.output": writing,
    "project.backups": backups,
    "project.checking": checking,
    "project.exporting": SimpleNamespace(TABLES=tables.TABLES, parts_of=crew.table_of, labels=crew.labels_of),
    "project.labeling": SimpleNamespace(claim=labeling.claim, vote=labeling.vote, content=crew.content),
    "project.people": invitations,
    "project.predicting": predicting,
    "project.rules": declarations,
    "web.pages": pages,
}
sys.modules.update({f"crewlabel.{name}": module for name, module in MOVED.items()})
folder.FORMAT, folder.Project, delivery.HANDOVERS = storage.FORMAT, storage.ProjectStorage, TOOL_FORMATS
