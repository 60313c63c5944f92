"""Votes in the exports of Label Studio, Mechanical Turk and Toloka, recognised by their columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from crewlabel.formats.tables.json_records import parsed
from crewlabel.formats.tables.table import Table, cell_text, plain_name

_LABEL_STUDIO_COLUMNS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_UNKNOWN_LABELER = "unknown"  # the labeler of a row that names none
_BOXES = "ticked"  # the field for check boxes that are in no group


class ToolRow(NamedTuple):
    """One labeler's answers to one task in a tool's export.

    `inputs` is what the tool knew of the item, by field. Without `answers`, the row is no vote.
    """

    line: int
    task: str
    inputs: dict[str, str]
    labeler: str
    answers: dict[str, str]
    counted: bool = True


@dataclass(frozen=True)
class Export:
    """The rows of an export, with the name of the tool that wrote it."""

    tool: str
    rows: list[ToolRow]


def recognise(table: Table) -> Export | None:
    """Return a table as a tool's export, or None if its columns are those of no known tool."""
    header = {plain_name(name) for name in table.header}
    readers: list[tuple[bool, str, Callable[[int, dict[str, str]], Iterator[ToolRow]]]] = [
        ("data" in header and bool(header & {"annotations", "completions"}), "Label Studio", _label_studio_task),
        ({"annotator", "annotation_id", "id"} <= header, "Label Studio", _label_studio_row),
        ({"hitid", "workerid"} <= header, "Mechanical Turk", _turk_row),
        ("assignment:worker_id" in header, "Toloka", _toloka_row),
    ]
    for matches, tool, read in readers:
        if matches:
            records = (dict(zip(table.header, row, strict=True)) for row in table.rows)
            return Export(
                tool, [tool_row for pair in zip(table.lines, records, strict=True) for tool_row in read(*pair)]
            )
    return None


def label_studio_predictions(table: Table) -> tuple[Export, dict[int, str]] | None:
    """Return the last prediction of each of Label Studio's tasks, and its score by line. None for any other table."""
    if not {"data", "predictions"} <= {plain_name(name) for name in table.header}:
        return None
    rows: list[ToolRow] = []
    scores = {}
    for line, cells in zip(table.lines, table.rows, strict=True):
        task = dict(zip(table.header, cells, strict=True))
        last = _objects(parsed(_field(task, "predictions")))[-1:]
        rows += _label_studio_rows(line, task, last)
        scores[line] = cell_text(last[0].get("score")) if last else ""
    return Export("Label Studio", rows), scores


def _label_studio_task(line: int, task: dict[str, str]) -> Iterator[ToolRow]:
    """Yield a row for each annotation of a task in Label Studio's full JSON export."""
    return _label_studio_rows(line, task, _objects(parsed(_field(task, "annotations") or _field(task, "completions"))))


def _label_studio_rows(line: int, task: dict[str, str], annotations: list[dict[str, Any]]) -> Iterator[ToolRow]:
    data = parsed(_field(task, "data"))
    inputs = {name: cell_text(value) for name, value in data.items()} if isinstance(data, dict) else {}
    for annotation in annotations or [{}]:
        who = annotation.get("completed_by")
        skipped = annotation.get("was_cancelled") or annotation.get("skipped")
        choices = [result for result in _objects(annotation.get("result")) if result.get("type") == "choices"]
        answers = {cell_text(result.get("from_name")): _answer(result.get("value")) for result in choices}
        yield ToolRow(line, _field(task, "id") or str(line), inputs, _person(who), {} if skipped else answers)


def _label_studio_row(line: int, record: dict[str, str]) -> Iterator[ToolRow]:
    """Yield the row for a record of one of Label Studio's flat exports.

    Its columns do not say which are inputs and which are answers, so each is offered as both.
    """
    own = {name: cell for name, cell in record.items() if plain_name(name) not in _LABEL_STUDIO_COLUMNS}
    answers = {name: _answer(parsed(cell) or cell) for name, cell in own.items() if _field(record, "annotation_id")}
    who = _field(record, "annotator")
    yield ToolRow(line, _field(record, "id"), own, _person(parsed(who) or who), answers)


def _turk_row(line: int, record: dict[str, str]) -> Iterator[ToolRow]:
    cells = _prefixed(record, "answer.")
    packed = parsed(cells.pop("taskAnswers", ""))
    fields: dict[str, Any] = {name: parsed(cell) or cell for name, cell in cells.items()}
    for part in _objects(packed if isinstance(packed, list) else [packed]):
        fields |= {f"{name}.on": value["on"] for name, value in part.items() if _is_box(value)}
        fields |= {name: value for name, value in part.items() if not _is_box(value)}
    answers = {
        name.removesuffix(".label").removesuffix(".labels"): _answer(value) for name, value in _grouped(fields).items()
    }
    counted = _field(record, "assignmentstatus").strip().casefold() != "rejected"
    yield ToolRow(
        line, _field(record, "hitid"), _prefixed(record, "input."), _field(record, "workerid"), answers, counted
    )


def _is_box(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"on"}


def _grouped(fields: dict[str, Any]) -> dict[str, Any]:
    """Return Mechanical Turk's answer fields with each group of radio buttons or check boxes as one field.

    Each button or box comes with a true or false of its own, as GROUP.CLASS or, without a group, CLASS.on.
    """
    groups: dict[str, dict[str, str]] = {}
    for name, value in fields.items():
        group, dot, option = name.partition(".")
        if dot and option not in ("label", "labels") and str(value).strip().casefold() in ("true", "false"):
            if name.endswith(".on"):
                group, option = _BOXES, name.removesuffix(".on")
            groups.setdefault(group, {})[option] = name
    found = dict(fields)
    for group, options in groups.items():
        if len(options) > 1:  # a lone box answers with its true or false
            found[group] = {
                option: str(found.pop(name)).strip().casefold() == "true" for option, name in options.items()
            }
    return found


def _toloka_row(line: int, record: dict[str, str]) -> Iterator[ToolRow]:
    inputs = _prefixed(record, "input:")
    status = _field(record, "assignment:status").strip().casefold()
    answers = {name: _answer(parsed(cell) or cell) for name, cell in _prefixed(record, "output:").items()}
    task = _field(record, "assignment:task_id") or "\t".join(inputs.values())
    yield ToolRow(line, task, inputs, _field(record, "assignment:worker_id"), answers, status != "rejected")


def _field(record: dict[str, str], name: str) -> str:
    return next((cell for key, cell in record.items() if plain_name(key) == name), "")


def _prefixed(record: dict[str, str], prefix: str) -> dict[str, str]:
    """Return the cells of the columns that start with `prefix`, by the rest of their names.

    A column that the user chose as the item or the label has lost its prefix, and is returned in their place.
    """
    role = "item" if prefix.startswith("input") else "label"
    own = {
        key.strip()[len(prefix) :]: cell for key, cell in record.items() if key.strip().casefold().startswith(prefix)
    }
    return {role: record[role]} if role in record else own


def _objects(value: Any) -> list[dict[str, Any]]:
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []


def _person(who: Any) -> str:
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    return cell_text(who) or _UNKNOWN_LABELER


def _answer(value: Any) -> str:
    """Return an answer as a cell's text: one class, or several as a JSON list."""
    if isinstance(value, dict):
        named = [value[key] for key in ("choices", "label", "labels") if key in value]
        value = named[0] if named else [name for name, ticked in value.items() if ticked is True]
    return cell_text(value[0] if isinstance(value, list) and len(value) == 1 else value)
