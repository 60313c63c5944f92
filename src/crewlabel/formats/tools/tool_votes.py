"""Turning another tool's export into votes on the owner's items and questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import is_number
from crewlabel.formats.tables.columns import ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.json_records import parsed
from crewlabel.formats.tables.table import cell_text, plain_name
from crewlabel.formats.tools.matching import Matcher, looks_like_file, original_names
from crewlabel.formats.tools.tool_exports import Export


def foreign_votes(
    path: Path,
    export: Export,
    texts: Mapping[str, str] | None,
    classes: Mapping[str, Sequence[str]],
    chosen: str | None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return the votes in another tool's export, and warnings about how it was read.

    `texts` has the items and `classes` the questions, where they are known. `chosen` names the answers' field.
    """
    answered = [tool_row for tool_row in export.rows if any(tool_row.answers.values())]
    inputs = pd.DataFrame([tool_row.inputs for tool_row in answered], dtype=str).fillna("")
    field, items = _items(path, inputs, [tool_row.task for tool_row in answered], texts)
    rows = [
        (tool_row.line, item, tool_row.labeler, label, question, tool_row.counted)
        for tool_row, item in zip(answered, items, strict=True)
        for question, label in tool_row.answers.items()
        if label and not (question in tool_row.inputs and (question == field or _is_input(question, label)))
    ]
    votes = pd.DataFrame(rows, columns=["line", "item", "labeler", "label", "question", "counted"])
    if chosen:
        fields = votes["question"].map(plain_name)
        answer_field = plain_name(chosen) if (fields == plain_name(chosen)).any() else "label"
        votes = votes[fields == answer_field]
    names = _questions(path, votes, classes)
    warnings = [f"Read {path.name} as an export of {export.tool}, with the items in {field or 'the task ids'!r}."]
    if others := sorted(set(votes["question"]) - names.keys()):
        warnings.append(f"Left out the fields {listing(others)}, which answer none of the questions.")
    if unanswered := [tool_row.line for tool_row in export.rows if not any(tool_row.answers.values())]:
        warnings.append(f"Lines {listing(unanswered)} are skips or have no answer, and are no votes.")
    if rejected := [tool_row.line for tool_row in answered if not tool_row.counted]:
        warnings.append(f"The votes in lines {listing(rejected)} were rejected there, and do not count.")
    votes = votes[votes["question"].isin(list(names))]
    return votes.assign(question=votes["question"].map(names)), warnings


def _is_input(name: str, cell: str) -> bool:
    return plain_name(name) in (*ITEM_COLUMNS, *TEXT_COLUMNS) or (looks_like_file(cell) and "/" in cell)


def _items(
    path: Path, inputs: pd.DataFrame, tasks: list[str], texts: Mapping[str, str] | None
) -> tuple[str | None, list[str]]:
    """Return the field that names the items, or None if the task ids do, and each row's item."""
    usual = [name for usual_name in ITEM_COLUMNS for name in inputs if plain_name(str(name)) == usual_name]
    files = [name for name in inputs if inputs[name].map(looks_like_file).all()]
    non_numeric = [name for name in inputs if texts is not None and not inputs[name].map(is_number).all()]
    fields = ["item"] if "item" in inputs else list(dict.fromkeys(map(str, [*usual, *files, *non_numeric])))
    if not fields or not tasks:
        return None, tasks
    if texts is None:
        return fields[0], inputs[fields[0]].map(original_names(inputs[fields[0]].unique())).tolist()
    matcher = Matcher(texts)
    found = {name: {cell: matcher.matches(cell) for cell in inputs[name].unique()} for name in fields}
    field = max(fields, key=lambda name: sum(map(bool, found[name].values())))
    if not any(found[field].values()) and texts.keys() >= set(tasks):
        return None, tasks
    mapped = {name: inputs[name].map(found[name]).tolist() for name in fields if all(found[name].values())}
    if conflicting := [name for name in mapped if mapped[name] != mapped.get(field, mapped[name])]:
        raise InputError(
            f"In {path}, the fields {listing([field, *conflicting])} each name items.",
            code="ambiguous_column",
            role="item",
        )
    for cell, names in found[field].items():
        if len(names) > 1:
            raise InputError(
                f"In {path}, {cell[:100]!r} could be any of the items {listing(names)}.",
                code="ambiguous_item",
                items=names,
            )
    return field, [(found[field][cell] or [cell])[0] for cell in inputs[field]]


def _questions(path: Path, votes: pd.DataFrame, classes: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Map each of the tool's fields that is a question to our name for it, matching by name or else by answers."""
    fields = {str(name): _classes_in(own["label"]) for name, own in votes.groupby("question", sort=False)}
    names = {field: name for field in fields for name in classes if plain_name(field) == plain_name(name)}
    if len(fields) == len(classes) == 1:
        return dict(zip(fields, classes, strict=True))
    # "label" is also what owners call a column of earlier labels, so that name alone proves nothing.
    names = {field: name for field, name in names.items() if name != "label"}
    for name in [name for name in classes if name not in names.values()]:
        known = {each.casefold() for each in classes[name]}
        fitting = [field for field, own in fields.items() if field not in names and 2 * len(own & known) >= len(own)]
        if len(fitting) > 1:
            raise InputError(
                f"In {path}, the fields {listing(fitting)} could each answer {name!r}.",
                code="ambiguous_column",
                role="label",
            )
        names |= dict.fromkeys(fitting, name)
    return names or {field: field for field in fields}


def _classes_in(cells: "pd.Series[str]") -> set[str]:
    found: set[str] = set()
    for cell in cells.unique():
        value = parsed(cell)
        names = value if isinstance(value, list) else cell.split("|")
        found.update(cell_text(name).strip().casefold() for name in names)
    return found
