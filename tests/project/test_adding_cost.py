"""An addition looks up its own items, and reads none of the others."""

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import Engine, event
from support.data import CLASSES, write_photos

from crewlabel import Project
from crewlabel.store import items
from crewlabel.store.items import Item


def steps_of(work):
    """The number of instructions that SQLite runs for the work."""
    steps, connections = [], set()

    def watch(_connection, cursor, *_):
        connections.add(cursor.connection)
        cursor.connection.set_progress_handler(lambda: steps.append(1), 1)

    event.listen(Engine, "before_cursor_execute", watch)
    try:
        work()
    finally:
        event.remove(Engine, "before_cursor_execute", watch)
        for connection in connections:
            connection.set_progress_handler(None, 1)
    return len(steps)


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_work_of_adding_does_not_grow_with_the_project(tmp_path, has_ids):
    def table(numbers, land):
        rows = pd.DataFrame({"item": [f"{land}{n}" for n in numbers], "text": [f"text {n}" for n in numbers]})
        return rows.assign(land=land).iloc[:, 0 if has_ids else 1 :]

    def steps_at(size):
        new = pd.concat([table([1, 5000], "Peru"), table([2], "Fiji")], ignore_index=True)
        with Project.create(tmp_path / str(size), table(range(size), "Peru"), CLASSES, np.ones((size, 2))) as project:
            steps = steps_of(lambda: project.add(new, np.ones((3, 2))))
            assert project.status().items == size + 2
        return steps

    assert 0 < steps_at(1000) < 1.1 * steps_at(20)


def test_items_are_found_by_name_content_or_file(make_project, database_url):
    project = make_project(3)
    stored = [Item(f"p{n}", ["photo", "sound", "video"][n % 3], f"/files/{n}", f"digest {n}") for n in range(1000)]
    address = "https://example.org/" + np.random.default_rng(0).bytes(2000).hex()
    given = [Item("p0", "photo", "/new", "new"), Item("a", "photo", "/copy", "digest 3")]
    given += [Item("b", "sound", "/files/x/../4", "changed"), Item("c", "photo", address, "changed")]
    given += [Item("d", "video", "/files/5", "changed")]
    with project.database.writing() as tx:
        items.append(tx, [*stored, Item("long", "photo", address, "long")], 3)
        assert [own.name for own in items.resembling(tx, given).values()] == ["p0", "p3", "p4", "p5", "long"]
        assert database_url or steps_of(lambda: items.resembling(tx, given)) < len(stored)


def test_a_changed_file_is_not_added_under_another_name(tmp_path):
    photos = write_photos(tmp_path / "photos", 4)
    first, *_, last = sorted(path for path in photos.rglob("*") if path.is_file())
    with Project.create(tmp_path / "job", photos, CLASSES, np.ones((4, 2)), on_warning=lambda _: None) as project:
        first.write_bytes(last.read_bytes() + b"\0")
        added = project.add(pd.DataFrame({"item": ["other"], "path": [str(first)]}), np.ones((1, 2)))
    assert (added.new, added.left_out) == (0, {"other": f"the project has this file already, as {first.name}"})
