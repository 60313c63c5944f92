"""A first look at uploaded files, before anything is added: what was understood, and which columns were taken."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from crewlabel.errors import InputError, counted, renamed
from crewlabel.formats.items.feature_tables import prose_columns
from crewlabel.formats.items.item_tables import id_position, read_item_table
from crewlabel.formats.locations import UnreadableFile
from crewlabel.formats.tables.columns import COLUMN_NAMES
from crewlabel.formats.tables.paths import flattened
from crewlabel.formats.tables.reading import read_as_it_is
from crewlabel.formats.tables.roles import without_header
from crewlabel.formats.tables.table import ReadOptions, Table
from crewlabel.items import ITEM_KINDS, Rendered, kind_of_file
from crewlabel.items.recognising import KIND_COLUMNS, recognised, with_nested_contents
from crewlabel.progress import Progress
from crewlabel.project.cleaning.reading import FOLDERS, are_folders, folder_choices, in_folders
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import Added, count_source, placed_under
from crewlabel.project.items.columns import read_columns
from crewlabel.project.items.sources import Source
from crewlabel.project.items.upload_contents import Contents, contents_of
from crewlabel.project.items.uploads import Upload

_LOOKED_AT = 1000  # rows, which show what columns a table has
_SHOWN = 8  # items or rows
_LONGEST_CELL = 300  # characters that are shown
_SAMPLE_SIZE = 640  # pixels


@dataclass(frozen=True)
class TablePreview:
    """The top of a table, with nested records as paths. `columns` has the one that is taken for each role, or "".

    A table of answers has instead `roles`, with each column's, and perhaps `readings`: options that would read it.
    """

    header: list[str]
    rows: list[list[str]]
    columns: dict[str, str]
    roles: list[str] = field(default_factory=list)
    readings: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    """What was understood of an upload, in a `summary`, or else the `problem` that keeps it from being used.

    `samples` has a few items of the `kind`: the names of files, or texts. `sheets` offers a choice where one is needed.
    """

    summary: str = ""
    problem: str | None = None
    warnings: list[str] = field(default_factory=list)
    table: TablePreview | None = None
    sheets: list[str] = field(default_factory=list)
    kind: str | None = None
    samples: list[str] = field(default_factory=list)
    other_columns: list[str] = field(default_factory=list)
    understood: str = ""  # how a table was read, in sentences
    classes: list[str] = field(default_factory=list)  # those that such items usually get
    parts: list[dict[str, str]] = field(default_factory=list)  # of the first item: a side, a heading, a text or photo
    label_choices: list[str] = field(default_factory=list)  # where the items may have labels: "folders", or columns
    readings: list[dict[str, Any]] = field(default_factory=list)  # `options` that would end the problem, by `outcome`
    may_overwrite: bool = False  # whether its cells or labels may differ from those that the project has
    clashing: int = 0  # items that have the name or the file of another in the project


class Adding(NamedTuple):
    """The `project` that an upload's items are for, and the options of `add`."""

    project: ProjectStorage
    overwrite: bool = False
    under: str = ""


def preview_items(
    upload: Upload, reading: ReadOptions, progress: Progress, adding: Adding | None = None, labels: str | None = None
) -> Preview:
    """Return a preview of an upload of items, and of what `adding` them would do, or of the `labels` that they have.

    For a new project, files are counted by their suffixes, and are checked only if a table gives their labels.
    """
    remembered = read_columns(adding.project).roles if adding else {}
    table, choices = None, list[str]()
    try:
        contents = contents_of(upload, progress, reading)
        listing, preview = contents.table, _of_files(contents)
        if listing:
            table = preview_table(listing, ("item", "text"), reading)
            usual = {role: name for role, name in remembered.items() if name in table.header}
            table = replace(table, columns={**table.columns, **usual, **reading.columns})
            if not (usual | dict(reading.columns)).get("text") and _has_kind_of_its_own(listing, reading):
                table, preview = replace(table, columns={**table.columns, "text": ""}), None
            choices = [name for name in table.header if name and name not in table.columns.values()]
        if preview:
            names, table = contents.item_files(), None
            choices = _folder_choices(names) + choices
            if not adding and (not labels or are_folders(labels)):
                return replace(
                    _with_folders(preview, names, labels, reading) if labels else preview, label_choices=choices
                )
        chosen = replace(reading, columns=table.columns) if table else reading
        source, given = contents.read(progress, chosen, labels, remembered)
        found, counts = Added(0, 0, source.left_out, source.warnings), None
        if adding:
            found, counts = count_source(adding.project, placed_under(source, adding.under), overwrite=adding.overwrite)
    except InputError as error:
        return replace(refused(upload, error, table), label_choices=choices, readings=error.details.get("readings", []))
    empty = source.left_out if table else {}
    notes = [f"{len(empty):,} rows are left out, as they are empty."] if empty else []
    others = [f"{name} is left out: {reason}." for name, reason in found.left_out.items() if name not in empty]
    said = (*found.warnings, *notes, source.doubt, *others[:_SHOWN])
    warnings = [renamed(each, upload.names) for each in said if each]
    preview = _of_rows(source, table) if table else preview
    assert preview is not None
    shown = [name for name in source.other_columns if name not in ITEM_KINDS[source.items[0].kind].secret_columns]
    understood = f"{contents.understood} {given.summary(len(source.items)) if given else found.understood}".strip()
    preview = replace(preview, warnings=warnings, other_columns=shown, understood=understood, label_choices=choices)
    if counts:
        summary = f"{preview.summary}: {counts.new:,} new, {counts.known:,} known, {counts.clashing:,} clashing"
        may_overwrite = bool(shown or (contents.table and counts.known))
        return replace(preview, summary=summary, clashing=counts.clashing, may_overwrite=may_overwrite)
    return replace(preview, classes=given.classes) if given else preview


def _folder_choices(names: Sequence[str]) -> list[str]:
    """Return the ways to take labels from the folders. Each level is offered if several could give classes."""
    levels = list(folder_choices(names))
    return [FOLDERS] * bool(levels) + levels * (len(levels) > 1)


def _with_folders(preview: Preview, names: Sequence[str], labels: str, reading: ReadOptions) -> Preview:
    given, warnings = in_folders(names, labels, reading.rename)
    understood = given.summary(len(names))
    return replace(preview, classes=given.classes, understood=understood, warnings=preview.warnings + warnings)


def _has_kind_of_its_own(path: Path, reading: ReadOptions) -> bool:
    table = read_item_table(path, replace(reading, columns={}), others=KIND_COLUMNS, or_lines=True)
    return recognised(with_nested_contents(table), is_text_chosen=False) is not None


def _of_rows(source: Source, table: TablePreview) -> Preview:
    kind, count = ITEM_KINDS[source.items[0].kind], len(source.items)
    samples = [(item.text or item.name)[:_LONGEST_CELL] for item in source.items[:_SHOWN]]
    parts = [
        {"side": part.side, "heading": part.heading}
        | (
            {"text": part.body[:_LONGEST_CELL]}
            if isinstance(part.body, str)
            else {"photo": b64encode(part.body).decode()}
        )
        for part in (kind.thumbnail(source.items[0].content, _SAMPLE_SIZE, list).parts[:_SHOWN] if kind.columns else ())
    ]
    summary, classes = counted(count, kind.name) + kind.qualifier, list(kind.usual_classes)
    return Preview(summary, table=table, kind=kind.name, samples=samples, classes=classes, parts=parts)


def refused(upload: Upload, error: InputError, table: TablePreview | None) -> Preview:
    """Return the preview of an upload that cannot be used as it is."""
    return Preview(problem=renamed(str(error), upload.names), table=table, sheets=error.details.get("sheets", []))


def preview_table(path: Path, roles: Sequence[str], reading: ReadOptions) -> TablePreview:
    """Return the top of a table, with the column for each role: the chosen one, or else the likeliest."""
    names = [name for role in roles for name in COLUMN_NAMES[role]] + KIND_COLUMNS * ("text" in roles)
    table = read_as_it_is(path, names, reading, or_lines="text" in roles).top(_LOOKED_AT)
    table = flattened(without_header(table) if reading.no_header else table)
    columns = {role: reading.columns.get(role, _likeliest(table, role)) for role in roles}
    rows = [[cell[:_LONGEST_CELL] for cell in row] for row in table.rows[:_SHOWN]]
    return TablePreview(table.header, rows, columns)


def _likeliest(table: Table, role: str) -> str:
    position = id_position(table) if role == "item" else table.position(COLUMN_NAMES[role])
    if position is not None:
        return table.header[position]
    prose = (
        (table.header if len(table.header) == 1 and id_position(table) is None else prose_columns(table))
        if role == "text"
        else []
    )
    return max(prose, key=lambda name: sum(map(len, table.cells(table.header.index(name)))), default="")


def _of_files(contents: Contents) -> Preview | None:
    """Return the preview of an upload's photos or clips, or None if it has none."""
    if not (own := contents.item_files()):
        return None
    kind, has_features = kind_of_file(contents.files[own[0]]), contents.features is not None
    assert kind is not None
    others = len(contents.files) - len(own) - has_features - (contents.table is not None)
    warnings = [f"{others:,} other file{'s are' if others != 1 else ' is'} passed over."] if others else []
    summary = f"{counted(len(own), kind.name)}{', with their features' * has_features}"
    samples = own[:: max(1, len(own) // _SHOWN)][:_SHOWN]
    return Preview(
        summary, None, contents.warnings + warnings, kind=kind.name, samples=samples, understood=contents.understood
    )


def render_sample(upload: Upload, name: str) -> Rendered:
    """Return the thumbnail of one of an upload's files."""
    path = (upload.folder / name).resolve() if "\0" not in name else upload.folder
    if not (path.is_relative_to(upload.folder.resolve()) and (kind := kind_of_file(path))):
        raise InputError("The upload has no item of this name. Take one from its preview.")
    try:
        return kind.thumbnail(str(path), _SAMPLE_SIZE, list)
    except UnreadableFile as error:
        raise InputError(f"{name} cannot be shown: {error.reason}. It will be left out.") from None
