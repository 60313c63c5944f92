"""Watching the statements that reach a database."""

from contextlib import contextmanager
from unittest.mock import patch

from sqlalchemy import Engine, event

from crewlabel.store.engine.prepared import Prepared


@contextmanager
def after_each_statement(listener):
    """Call `listener` with the text of each statement that has run, also those that bypass SQLAlchemy's events."""
    execute = Prepared._execute

    def execute_and_tell(prepared, tx, parameters):
        result = execute(prepared, tx, parameters)
        listener(prepared._by_dialect[tx.dialect.name].text)
        return result

    def tell(_connection, _cursor, statement, *_):
        listener(statement)

    event.listen(Engine, "after_cursor_execute", tell)
    try:
        with patch.object(Prepared, "_execute", execute_and_tell):
            yield
    finally:
        event.remove(Engine, "after_cursor_execute", tell)
