"""The other columns of the items' tables: keeping them, choosing which labelers see, and scoring by their values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.item_tables import MOST_OTHER_COLUMNS
from crewlabel.items import ITEM_KINDS, ItemKind
from crewlabel.project.encoding.changing import start_reencoding
from crewlabel.project.folder.storage import ProjectStorage, Setup, stored_setup
from crewlabel.project.items.sources import Source
from crewlabel.questions.sides import column_names_a_side
from crewlabel.remedies import remedy
from crewlabel.store import items, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.items import Item

_QUOTED = 40  # characters of a cell in a message


@dataclass(frozen=True)
class Columns:
    """The items' other columns, those that labelers see, and the column that is remembered for each role."""

    names: list[str]
    shown: list[str]
    roles: dict[str, str]


def read_columns(project: ProjectStorage) -> Columns:
    """Return the project's columns as they are now."""
    with project.database.reading() as tx:
        setup = stored_setup(tx)
    return Columns(setup.other_columns, setup.shown_columns, setup.roles)


def check_known(tx: Transaction, names: Sequence[str]) -> None:
    """Refuse names that are none of the items' other columns."""
    known = stored_setup(tx).other_columns
    if unknown := [name for name in names if name not in known]:
        advice = f"They have {listing(known, 20)}." if known else "Add their table again, with that column."
        raise InputError(f"The items have no column {listing(unknown)}. {advice}")


def note_columns(tx: Transaction, source: Source) -> None:
    """Note a source's other columns, and the column that it has for each role."""
    setup = stored_setup(tx)
    names = columns_with(setup, source)
    project_row.change(tx, setup=asdict(replace(setup, other_columns=names, roles={**setup.roles, **source.roles})))


def columns_with(setup: Setup, source: Source) -> list[str]:
    """Return the other columns that the items have once a source is added, unless those are too many."""
    names = list(dict.fromkeys([*setup.other_columns, *source.other_columns]))
    if len(names) > MOST_OTHER_COLUMNS:
        raise InputError(f"The items would have {len(names)} other columns, and {MOST_OTHER_COLUMNS} is the limit.")
    return names


@dataclass(frozen=True)
class CellChanges:
    """What a table does to the other cells of known items."""

    changed: dict[int, tuple[Item, Item]]  # by number, before and after
    filled: int  # cells that were empty
    warnings: list[str]  # of cells that differ from the table's


def changed_cells(tx: Transaction, source: Source, known: Mapping[int, int], *, overwrite: bool) -> CellChanges:
    """Return what a source does to the `known` items, whose numbers are given by their positions in it.

    It fills empty cells, and erases none. A cell that differs from the source's stays, unless it is to `overwrite` it.
    """
    known = known if source.other_columns else {}
    changed, filled, differing, example = {}, 0, Counter[str](), ""
    for (position, number), old in zip(known.items(), items.read_many(tx, list(known.values())), strict=True):
        stored, given = old.fields or {}, source.items[position].fields or {}
        filled += len(given.keys() - stored.keys())
        for name in (name for name, cell in given.items() if stored.get(name, cell) != cell):
            differing[name] += 1
            example = example or f"{old.name} has {_quoted(stored[name])}, and the table {_quoted(given[name])}"
        if (cells := stored | given if overwrite else given | stored) != stored:
            changed[number] = old, replace(old, fields=cells)
    if not differing:
        return CellChanges(changed, filled, [])
    found = f"The table differs from {differing.total():,} of the known items' cells, in {listing(differing)}"
    outcome = "are overwritten for good." if overwrite else f"stay as they are. {remedy('overwrite_cells')}"
    return CellChanges(changed, filled, [f"{found}: {example}. Those cells {outcome}"])


def _quoted(cell: str) -> str:
    return repr(cell if len(cell) <= _QUOTED else f"{cell[:_QUOTED]}…")


def unseen_differences(source: Source, shown: Sequence[str]) -> list[str]:
    """Return a warning if some of a source's items differ only in columns that labelers do not see."""
    first, count, columns = dict[object, Item](), 0, set[str]()
    secret = ITEM_KINDS[source.items[0].kind].secret_columns
    for item in source.items if source.other_columns else ():
        if item.content and (other := first.setdefault((item.digest, *item.columns(shown)), item)) is not item:
            own, others = (items.distinguishing_cells(each.fields, shown).items() for each in (item, other))
            count += bool(differing := {name for name, _ in own ^ others}.difference(secret))
            columns |= differing
    names = listing(name for name in source.other_columns if name in columns)
    found = f"{count:,} of the items differ from an earlier one only in columns that labelers do not see: {names}."
    return [f"{found} Each gets its own label. {remedy('show_columns')}"] if count else []


def show_columns(project: ProjectStorage, names: Sequence[str]) -> None:
    """Let labelers see just these columns, in this order. Texts are encoded again, with the columns."""
    with project.database.writing(slow=True) as tx:
        project_row.advance(tx)
        (first,) = items.read(tx, [0])
        if set_shown(tx, names, items.first_kind(tx)) and first.text and not first.files:
            start_reencoding(project, tx)


def set_shown(tx: Transaction, names: Sequence[str], kind: ItemKind) -> bool:
    """Store which columns labelers see, and return whether that has changed."""
    check_known(tx, names)
    if secret := [name for name in names if name in kind.secret_columns]:
        raise InputError(
            f"Knowing who wrote a side would sway labelers, so {listing(secret)} cannot be shown. Leave it out."
        )
    if sided := [name for name in names if kind.has_sides and column_names_a_side(name)]:
        raise InputError(
            f"Labelers see the sides of a pair in an order of their own, so {listing(sided)} cannot be shown beside "
            "them. Put what belongs to a side into its text, or rename the column."
        )
    setup, shown = stored_setup(tx), list(dict.fromkeys(names))
    if shown != setup.shown_columns:
        project_row.change(tx, setup=asdict(replace(setup, shown_columns=shown)))
        items.set_column(tx, "copy_of", items.find_copies(tx))
    return shown != setup.shown_columns
