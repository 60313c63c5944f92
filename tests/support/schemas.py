"""A database's schema as plain values, so that two can be compared in full."""

import re

from sqlalchemy import inspect


def schema_of(tx):
    """Types, defaults, keys, constraints and indexes by table. Names that the database makes up are left out."""
    found = inspect(tx)
    return {name: _table(found, name) for name in found.get_table_names() if name != "alembic_version"}


def _table(found, name):
    return {
        "columns": {
            column["name"]: (str(column["type"]), column["nullable"], re.sub(r"'\w+_seq'", "", column["default"] or ""))
            for column in found.get_columns(name)
        },
        "primary key": found.get_pk_constraint(name)["constrained_columns"],
        "foreign keys": sorted(
            (key["constrained_columns"], key["referred_table"], key["referred_columns"], str(key["options"]))
            for key in found.get_foreign_keys(name)
        ),
        "unique": sorted(each["column_names"] for each in found.get_unique_constraints(name)),
        "checks": {check["name"]: check["sqltext"] for check in found.get_check_constraints(name)},
        "indexes": {
            index["name"]: (index["column_names"], bool(index["unique"]), _condition(index))
            for index in found.get_indexes(name)
            if not index.get("duplicates_constraint")
        },
    }


def _condition(index):
    return [str(value) for key, value in index.get("dialect_options", {}).items() if key.endswith("_where")]
