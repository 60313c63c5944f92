"""Reading items together with the labels that they have: in a column of their table, or as their folders."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, counted, listing
from crewlabel.formats.items.class_folders import around_class, folders_above_classes
from crewlabel.formats.items.item_tables import id_position, read_item_table
from crewlabel.formats.tables.columns import TEXT_COLUMNS
from crewlabel.formats.tables.json_records import parsed
from crewlabel.formats.tables.paths import flattened
from crewlabel.formats.tables.roles import lack_of_column
from crewlabel.formats.tables.table import ReadOptions, Table, TableSource, plain_name
from crewlabel.formats.votes.labels import DOUBTFUL_MARKS
from crewlabel.formats.votes.spelling import class_key, unify_spellings
from crewlabel.items.recognising import KIND_COLUMNS
from crewlabel.progress import Progress
from crewlabel.project.items.sources import FeatureSource, ItemSource, Source, read_source
from crewlabel.store.given import Origin

FOLDERS = "folders"  # in the place of a column's name
_FOLDERS_AT = re.compile(rf"{FOLDERS}(?::([1-9]\d?))?")  # perhaps with the level of the classes
_FEWEST_TO_JUDGE = 20  # labels, from which it means something that hardly two are alike
_MOST_CLASSES_PER_LABEL = 0.8
_ROWS_PER_CLASS = 5  # from which it means something that another column goes with the labels


@dataclass(frozen=True)
class GivenLabels:
    """The `labels` of a source's items by id, where they were, and the `content` of the file if that was a table."""

    labels: dict[str, str]
    origin: Origin
    content: bytes = b""

    @property
    def classes(self) -> list[str]:
        """The classes in the order of their numbers, if they are numbers, or else of their names."""
        names = sorted(set(self.labels.values()), key=str.casefold)
        numbers = pd.to_numeric(pd.Series(names), errors="coerce")
        return names if numbers.isna().any() else [names[at] for at in numbers.argsort()]

    def summary(self, n_items: int) -> str:
        """Return a sentence on the labels of that many items."""
        where = f"the column {self.origin.column!r}" if self.origin.column else "the folders"
        sizes = [f"{name} ({count:,})" for name, count in Counter(self.labels.values()).most_common()]
        rest = f" and {len(sizes) - 8:,} more" if sizes[8:] else ""
        without = f" No label: {counted(n_items - len(self.labels), 'item')}." * (n_items > len(self.labels))
        return f"Labels from {where}: {', '.join(sizes[:8])}{rest}.{without}"


def is_table(items: ItemSource) -> bool:
    """Return whether items are given as a table, and not as a folder."""
    return isinstance(items, Table) or (isinstance(items, Path) and items.is_file())


def are_folders(labels: str) -> bool:
    """Return whether the labels are said to be the folders, and not a column."""
    return bool(_FOLDERS_AT.fullmatch(labels))


def read_labelled(
    items: ItemSource,
    features: FeatureSource | None,
    labels: str,
    progress: Progress,
    reading: ReadOptions,
    within: Path | None = None,
    file: Path | None = None,
) -> tuple[Source, GivenLabels]:
    """Read items as `read_source` does, and their `labels`, which are then neither a column of theirs nor features.

    If the items are a table that was made from a `file`, their first rows are that one's.
    """
    if are_folders(labels):
        source = read_source(items, features, progress, reading, within)
        given, warnings = in_folders([item.name for item in source.items], labels, reading.rename)
    elif isinstance(items, str) or not is_table(items):
        read_source(items, features, progress, reading, within)  # which says if there is no such folder
        raise InputError(f"A folder has no column {labels!r}.", code="labels_of_folder")
    else:
        source, given, warnings = _in_column(items, file or items, features, labels, progress, reading, within)
    if isinstance(items, Path) and not within and given.origin.column:
        given = replace(given, origin=replace(given.origin, path=str(items.resolve())))
    understood = f"{source.understood} {given.summary(len(source.items))}"
    return replace(source, understood=understood, warnings=source.warnings + warnings), given


def in_folders(names: Sequence[str], labels: str, rename: Mapping[str, str]) -> tuple[GivenLabels, list[str]]:
    """Return the labels that the folders give to the files with these paths, and warnings."""
    level = labels.partition(":")[2]
    if (above := folders_above_classes(names, int(level) if level else None)) is None:
        readings = [
            {"options": {"labels": own}, "outcome": f"the classes {listing(classes)}"}
            for own, classes in folder_choices(names).items()
        ]
        raise InputError("The folders have folders inside, and either could be the classes.", readings=readings)
    found, warnings = _checked({name: around_class(name, above)[1] for name in names}, "The folders", rename)
    return GivenLabels(found, Origin(above=above, reading={"rename": dict(rename)})), warnings


def folder_choices(names: Sequence[str]) -> dict[str, list[str]]:
    """Return the classes that each level of these paths would give, by how it is chosen as the labels."""
    folders = [own.split("/") for own in {name.rpartition("/")[0] for name in names if "/" in name}]
    levels = (sorted({own[at] for own in folders if own[at:]}) for at in range(max(map(len, folders), default=0)))
    return {f"{FOLDERS}:{level}": classes for level, classes in enumerate(levels, 1) if len(classes) > 1}


def table_with_labels(source: TableSource, column: str, reading: ReadOptions) -> tuple[Table, int]:
    """Return a whole table of items under its own header, and the position of the column that holds the labels.

    If they are named by a path, such as `meta.intent`, that is the column of their records.
    """
    names = [plain_name(name) for name in (column, *reading.columns.values()) if name]
    table = read_item_table(source, replace(reading, columns={}, ignore=()), others=[*names, *KIND_COLUMNS])
    parents = [names[0][:at] for at, mark in enumerate(names[0]) if mark == "."]
    if (position := table.position([names[0], *parents])) is None:
        raise InputError(lack_of_column(table, column), code="labels_column")
    return table, position


def label_column(table: Table, position: int, column: str) -> tuple[Table, int]:
    """Return what `table_with_labels` does, but with the labels in a column of their own."""
    flat = table if plain_name(table.header[position]) == plain_name(column) else flattened(table, [position])
    if (own := flat.position([plain_name(column)])) is None:
        raise InputError(lack_of_column(table, column), code="labels_column")
    return flat, own


def _in_column(
    items: TableSource,
    file: TableSource,
    features: FeatureSource | None,
    column: str,
    progress: Progress,
    reading: ReadOptions,
    within: Path | None,
) -> tuple[Source, GivenLabels, list[str]]:
    table, position = label_column(*table_with_labels(file, column, reading), column)
    column, cells, chosen = (
        table.header[position],
        table.cells(position),
        set(map(plain_name, reading.columns.values())),
    )
    if position in (id_position(table), table.position(TEXT_COLUMNS)) or plain_name(column) in chosen:
        raise InputError(f"The column {column!r} holds the items themselves.", code="labels_column")
    twins = [name for name in _twins(table, position) if plain_name(name) not in chosen]
    without = replace(reading, ignore=[*reading.ignore, column, *twins])
    try:
        source = read_source(items, features, progress, without, within)
    except InputError as error:
        if error.code != "missing_column":
            raise
        rows = [[str(number), *row] for number, row in enumerate(table.rows)]  # it has numbers, or nothing but labels
        numbered = replace(table, header=["item", *table.header], rows=rows, original={"item": "the row's number"})
        source = read_source(numbered, features, progress, without, within)
    if len(source.listed) < len(cells) or (file == items and len(source.listed) > len(cells)):
        raise InputError(f"Cannot tell which row of {table.path} is its header. Put that first, and name each column.")
    by_name = defaultdict(str, zip(source.listed, cells, strict=False))
    of_items = {item.name: by_name[item.name] for item in source.items}
    labels, warnings = _checked(of_items, f"The cells of {column!r}", reading.rename)
    if twins:
        warnings.append(f"Passed over {listing(twins)}, which says the same as {column!r}. It will not be corrected.")
    left_out = [row for row, name in enumerate(source.listed[: len(cells)]) if name in source.left_out]
    if isinstance(file, Table):
        csv.writer(text := io.StringIO()).writerows([table.header, *table.rows])
        name, content = "items.csv", text.getvalue().encode()
        reading = ReadOptions(columns=reading.columns, rename=reading.rename)
    else:
        name, content = file.name, file.read_bytes()
    return source, GivenLabels(labels, Origin(column, name, asdict(reading), len(cells), left_out), content), warnings


def _twins(table: Table, position: int) -> list[str]:
    """Return the columns that are the labels under other names, such as their numbers. Those would give them away."""
    labels, own = table.cells(position), (position, id_position(table), table.position(TEXT_COLUMNS))
    count = len(set(labels))

    def is_twin(at: int) -> bool:
        if len({row[at] for row in table.rows[: count + 1]}) > count:  # which spares a look at most columns
            return False
        return len(set(cells := table.cells(at))) == count == len(set(zip(labels, cells, strict=True)))

    can_tell = 1 < count <= len(labels) / _ROWS_PER_CLASS
    return [name for at, name in enumerate(table.header) if can_tell and at not in own and is_twin(at)]


def with_new_names(cells: Sequence[str], rename: Mapping[str, str]) -> list[str]:
    """Return labels under the user's names for them. An empty one is no label."""
    new = {class_key(old): name for old, name in rename.items()}
    return [new.get(class_key(cell), cell) for cell in cells]


def _check_names(cells: Sequence[str], where: str, rename: Mapping[str, str]) -> None:
    """Refuse a new name for a label that is not there, and a label that may stand for none unless the user has said."""
    counts = Counter(map(class_key, cells))
    if unknown := [old for old in rename if class_key(old) not in counts]:
        cause = f"{where} have no label {listing(unknown)}, but {listing(dict.fromkeys(filter(None, cells)))}."
        raise InputError(cause, code="unknown_column")
    is_scale = "-2" in counts or counts.keys() - {""} == {"-1", "1"}
    decided = {*map(class_key, rename), *["-1"] * is_scale, *["-"] * ("+" in counts)}
    for mark in DOUBTFUL_MARKS:
        if (count := counts[class_key(mark)]) and class_key(mark) not in decided and mark in _spellings(cells):
            outcomes = {"": f"no label to {counted(count, 'item')}", mark: f"the class {mark!r} to them"}
            raise InputError(
                f"{where} have {mark!r} for {counted(count, 'item')}, which may be a class or stand for no label.",
                readings=[
                    {"options": {"rename": {**rename, mark: new}}, "outcome": said} for new, said in outcomes.items()
                ],
            )


def _spellings(cells: Sequence[str]) -> set[str]:
    return {cell.strip().removesuffix(".0") for cell in set(cells)}


def _checked(cells: dict[str, str], where: str, rename: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return the labels that are not empty, each class in one spelling, and warnings. Refuse what are no classes."""
    _check_names(list(cells.values()), where, rename)
    named = zip(cells, with_new_names(list(cells.values()), rename), strict=True)
    labels, warnings = unify_spellings(pd.Series({name: own for name, own in named if class_key(own)}, dtype=str))
    classes = labels.unique().tolist()
    if several := [name for name in classes if parsed(name) is not None]:
        raise InputError(f"{where} hold lists or objects, such as {several[0][:60]}. Give each item one class.")
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no class"
        raise InputError(f"{where} name {found}. Give items of two or more classes.", code="labels_elsewhere")
    if len(labels) >= _FEWEST_TO_JUDGE and len(classes) > _MOST_CLASSES_PER_LABEL * len(labels):
        cause = f"{where} are no classes: {len(labels):,} items have {len(classes):,} different ones."
        raise InputError(cause, code="labels_elsewhere")
    return dict(zip(labels.index, labels, strict=True)), warnings
