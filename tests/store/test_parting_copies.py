"""Format 10 parts the items that earlier formats took for copies although their other columns differ."""

import json
import shutil
from contextlib import closing
from pathlib import Path

from sqlalchemy import text

from crewlabel.store import items, versions
from crewlabel.store.engine.database import Database

RELEASED = Path(__file__).parents[1] / "release/stored/folder1-database1-backup1-model1/project"
CELLS = [{"reply": "a", "uuid": "1"}, {"reply": "b"}, {"reply": "a", "uuid": "2"}, {"reply": "b"}, {"reply": "c"}]


def test_only_items_that_differ_in_no_more_than_bookkeeping_stay_copies(tmp_path):
    path = shutil.copytree(RELEASED, tmp_path / "released") / "project.sqlite"
    as_copy = text("UPDATE items SET digest = 'same', fields = :cells, copy_of = :original WHERE id = :id")
    with closing(Database(path)) as database, database.migrating() as tx:
        versions.migrate(tx, 9)
        for number, cells in enumerate(CELLS):
            tx.execute(as_copy, {"id": number, "cells": json.dumps(cells), "original": 0 if number else None})
        versions.migrate(tx)
        assert items.copies(tx) == {2: 0, 3: 1}
