"""The tests in this folder are never edited, so that no rewrite can weaken them.

They reach some internal modules by the names of the first release. This file says where those are today.
"""

import sys
from importlib import import_module

MOVED = {
    "formats.model_files": "formats.archives.model_files",
    "formats.output": "formats.tables.writing",
    "project.backups": "project.folder.backups",
    "project.checking": "project.folder.checking",
    "project.exporting": "project.exchange.exporting",
    "project.labeling": "project.labelers.labeling",
    "project.people": "project.labelers.invitations",
    "project.predicting": "project.exchange.predicting",
    "project.rules": "project.settings.declarations",
    "web.pages": "web.labeler.pages",
}

for old, new in MOVED.items():
    sys.modules[f"crewlabel.{old}"] = import_module(f"crewlabel.{new}")

folder, storage = import_module("crewlabel.project.folder"), import_module("crewlabel.project.folder.storage")
folder.FORMAT, folder.Project = storage.FORMAT, storage.Project
