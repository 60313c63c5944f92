"""Statements that are compiled once and then go straight to the driver.

Every claim and vote runs a dozen of them. Through `Connection.execute`, a claim with its vote took 1.5 times the
processor time on SQLite (1.22 ms against 0.79) and 1.7 times on PostgreSQL; through `exec_driver_sql`, 1.3 and 1.5.
SQLAlchemy's events do not see these statements.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Dialect, Insert, Select, Update, exc

from crewlabel.store.engine.database import Transaction

Parameters = Mapping[str, object]
_Statement = Select[*tuple[Any, ...]] | Insert | Update
_Converter = Callable[[Any], Any]


class Prepared:
    """A statement whose text does not depend on its parameters, so none of them may be a list for `IN`."""

    def __init__(self, statement: _Statement) -> None:
        self._statement = statement
        self._by_dialect: dict[str, _Compiled] = {}

    def all(self, tx: Transaction, parameters: Parameters) -> list[Any]:
        """Run a query, and return its rows as named tuples."""
        return self._execute(tx, parameters)[0]

    def first(self, tx: Transaction, parameters: Parameters) -> Any:
        """Run a query, and return its first row, or None."""
        return next(iter(self.all(tx, parameters)), None)

    def run(self, tx: Transaction, parameters: Parameters) -> int:
        """Run a write, and return how many rows it changed."""
        return self._execute(tx, parameters)[1]

    def _execute(self, tx: Transaction, parameters: Parameters) -> tuple[list[Any], int]:
        dialect = tx.dialect
        if (compiled := self._by_dialect.get(dialect.name)) is None:
            compiled = self._by_dialect[dialect.name] = _Compiled(self._statement, dialect)
        values, connection = compiled.bind(parameters), tx.connection
        try:
            cursor = connection.cursor()
            cursor.execute(compiled.text, values)
            return compiled.fetch(cursor), cursor.rowcount
        except dialect.loaded_dbapi.Error as error:
            if dialect.is_disconnect(error, connection, None):
                tx.invalidate(error)
                tx.engine.dispose()  # after a restart of the database, the other pooled connections are dead too
            if isinstance(error, dialect.loaded_dbapi.IntegrityError):
                raise exc.IntegrityError(compiled.text, None, error) from error
            raise exc.OperationalError(compiled.text, None, error) from error


class _Compiled:
    """A statement's text for one kind of database, with the conversions of its parameters and columns."""

    def __init__(self, statement: _Statement, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self.text = compiled.string
        self._dialect = dialect
        self._order = compiled.positiontup
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._to_driver = {
            name: convert
            for name, bind in binds.items()
            if (convert := bind.type.dialect_impl(dialect).bind_processor(dialect))
        }
        self._columns = list(statement.selected_columns) if isinstance(statement, Select) else []
        self._row: Any = namedtuple("Row", [str(column.key) for column in self._columns], rename=True)  # type: ignore[misc]
        self._from_driver: list[tuple[int, _Converter]] | None = None

    def bind(self, parameters: Parameters) -> Sequence[object] | Parameters:
        """Return the parameters as the driver takes them."""
        values = {**self._constants, **parameters}
        for name, convert in self._to_driver.items():
            values[name] = convert(values[name])
        return values if self._order is None else [values[name] for name in self._order]

    def fetch(self, cursor: Any) -> list[Any]:
        """Return the rows of a cursor that has run the statement."""
        if not self._columns:
            return []
        if self._from_driver is None:  # some conversions depend on the type that the database reports
            self._from_driver = [
                (at, convert)
                for at, (column, described) in enumerate(zip(self._columns, cursor.description, strict=True))
                if (convert := column.type.dialect_impl(self._dialect).result_processor(self._dialect, described[1]))
            ]
        rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for at, from_driver in self._from_driver:
                row[at] = from_driver(row[at])
        return [self._row._make(row) for row in rows]
