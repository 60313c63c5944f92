"""Small shared files as rows of the database. Processes poll them, which an object store is too slow for."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sqlalchemy import delete, select
from sqlalchemy.dialects import postgresql

from crewlabel.store.engine.database import Database
from crewlabel.store.schema import notices


class Notices:
    """Shared files in the database."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        yield (file := io.BytesIO())
        values = {"content": file.getvalue(), "written_at": time.time()}
        new = postgresql.insert(notices).values(name=name, **values)
        with self._database.writing() as tx:
            tx.execute(new.on_conflict_do_update(index_elements=[notices.c.name], set_=values))

    def open(self, name: str) -> BinaryIO:
        with self._database.autocommit() as tx:
            content = tx.scalar(select(notices.c.content).where(notices.c.name == name))
        if content is None:
            raise FileNotFoundError(name)
        return io.BytesIO(content)

    def listing(self, folder: str) -> dict[str, float]:
        with self._database.autocommit() as tx:
            times = tx.execute(select(*notices.c["name", "written_at"])).all()
        return {name.rpartition("/")[2]: at for name, at in times if name.rpartition("/")[0] == folder}

    def delete(self, name: str) -> None:
        with self._database.writing() as tx:
            tx.execute(delete(notices).where(notices.c.name == name))
