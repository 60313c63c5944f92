"""The list of the features' parts in an object store, which hosts without a common folder share."""

from sqlalchemy import delete, func, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import feature_parts


def add_part(tx: Transaction, folder: str, file: str) -> None:
    """Put a file at the end of a folder's parts."""
    # Writers take turns until they commit, so whoever sees a part's number has seen all lower ones.
    tx.exec_driver_sql(f"LOCK TABLE {feature_parts.name} IN SHARE ROW EXCLUSIVE MODE")
    last = tx.scalar(select(func.max(feature_parts.c.number)).where(feature_parts.c.folder == folder)) or 0
    tx.execute(insert(feature_parts).values(folder=folder, number=last + 1, file=file))


def parts_after(tx: Transaction, folder: str, number: int) -> list[tuple[int, str]]:
    """Return the numbers and files of a folder's parts after this number, in order."""
    later = select(feature_parts).where(feature_parts.c.folder == folder, feature_parts.c.number > number)
    return [(row.number, row.file) for row in tx.execute(later.order_by("number"))]


def folders(tx: Transaction) -> list[str]:
    """Return the folders that have parts."""
    return list(tx.scalars(select(feature_parts.c.folder).distinct()))


def delete_parts(tx: Transaction, folder: str) -> None:
    """Forget a folder's parts."""
    tx.execute(delete(feature_parts).where(feature_parts.c.folder == folder))
