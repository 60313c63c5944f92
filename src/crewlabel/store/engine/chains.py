"""Small changes in a row. PostgreSQL gets them as one statement, since a round trip costs more than any of them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sqlalchemy import CTE, Insert, Select, Table, Update, bindparam, exists, insert, literal_column, select, true

from crewlabel.store.engine.database import Transaction


class NewRow:
    """A row for `table`. Each of the `columns` gets the parameter `new_<column>`."""

    def __init__(self, table: Table, *columns: str) -> None:
        self.table, self.values = table, given(table, *columns)


Step = Update | NewRow


def given(table: Table, *columns: str) -> dict[str, Any]:
    """A parameter that is named as a column would reach that column in every step."""
    return {name: bindparam(f"new_{name}", type_=table.c[name].type) for name in columns}


def new(**values: object) -> dict[str, object]:
    return {f"new_{name}": value for name, value in values.items()}


class Chain:
    """Each step runs only if the one before changed a row. No step may read what an earlier one wrote."""

    def __init__(self, *steps: Step) -> None:
        self._steps = steps

    def run(self, tx: Transaction, parameters: Mapping[str, object]) -> int:
        """Return how many steps changed a row."""
        if tx.dialect.name == "postgresql":
            return sum(tx.execute(self._together, parameters).one())
        for done, statement in enumerate(self._apart):
            if not tx.execute(statement, parameters).rowcount:
                return done
        return len(self._steps)

    @cached_property
    def _apart(self) -> list[Insert | Update]:
        return [insert(step.table).values(step.values) if isinstance(step, NewRow) else step for step in self._steps]

    @cached_property
    def _together(self) -> Select[*tuple[Any, ...]]:
        parts: list[CTE] = []
        for step in self._steps:
            due = exists(parts[-1].select()) if parts else true()
            statement: Insert | Update
            if isinstance(step, NewRow):
                statement = insert(step.table).from_select(list(step.values), select(*step.values.values()).where(due))
            else:
                statement = step.where(due)
            parts.append(statement.returning(literal_column("1").label("changed")).cte())
        return select(*(exists(part.select()) for part in parts))
