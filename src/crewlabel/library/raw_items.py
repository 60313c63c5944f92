"""The features of the items that a program hands to a model: texts, conversations, files, and rows of a table."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError, listing
from crewlabel.formats.items.item_tables import other_cells
from crewlabel.formats.storable import UNSTORABLE
from crewlabel.formats.tables.columns import TEXT_COLUMNS
from crewlabel.formats.tables.table import Table, cell_text
from crewlabel.items import ItemKind, Part
from crewlabel.items.base import joined
from crewlabel.items.encoding import Content, encode_contents, kept_encoder, kind_for
from crewlabel.items.recognising import recognised, with_contents_as_texts, with_nested_contents
from crewlabel.models.arrays import Floats, blocks, side_by_side

_Row = Mapping[Any, Any]
_FILES = (str, os.PathLike, bytes, Image)


def listed(items: Any) -> Any:
    """Return items as something with a length. Refuse a single one, which would be taken apart."""
    if isinstance(items, (*_FILES, Mapping, Set)) or not (isinstance(items, Iterable) or hasattr(items, "__array__")):
        raise InputError(f"The items must be a list, not a {type(items).__name__}. For one item, give [item].")
    if not isinstance(items, Iterable):
        return np.asarray(items)
    if getattr(items, "ndim", 1) == 0:
        raise InputError("The items must be a list, not a single value. For one item, give [item].")
    return items if hasattr(items, "__len__") else list(items)


def are_features(items: Any) -> bool:
    """Return whether these items, of which there is at least one, are rows of numbers."""
    if isinstance(items, pd.DataFrame):
        return all(isinstance(cell, Number) for cell in items.iloc[0])
    first = next(iter(items))
    if isinstance(first, list | tuple):
        return bool(first) and isinstance(first[0], Number)
    return not isinstance(first, _FILES) and np.asarray(first).dtype.kind in "fiub"


def encoded(items: Any, spec: EncoderSpec, shown: Sequence[str]) -> Floats:
    """Return the vectors that a project with this encoder and these `shown` columns would give to the items."""
    kind = kind_for(spec)
    given = _rows_of(items) if isinstance(items, pd.DataFrame) else list(items)
    contents = _files(given, kind) if kind.has_files else _texts(given, kind, shown)
    chunks = []
    for chunk in blocks(len(contents), 1, kind.chunk_size):
        by_part = []
        for part in spec.parts:
            vectors, failures = encode_contents(part, kept_encoder(part, None), contents[chunk])
            for position, reason in failures.items():
                content = contents[place := chunk.start + position]
                files = f" ({listing(kind.files(content))})" if isinstance(content, str) else ""
                raise _refusal(place, f"cannot be read{files}: {reason}.")
            by_part.append(vectors)
        chunks.append(side_by_side(by_part))
    return np.concatenate(chunks)


def _refusal(place: int, cause: str) -> InputError:
    return InputError(f"Item {place} (counted from 0) {cause}", item=place)


def _rows_of(frame: pd.DataFrame) -> list[_Row]:
    if frame.columns.has_duplicates:
        raise InputError(f"The items have the columns {listing(frame.columns[frame.columns.duplicated()])} twice.")
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _table_of(rows: Mapping[int, _Row]) -> Table:
    """Return rows, by their places among the items, as the table that a project would read."""
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    cells = [[_cell(row.get(name)) for name in names] for row in rows.values()]
    table = Table(Path("the items (counted from 0)"), list(map(cell_text, names)), cells, list(rows))
    return with_nested_contents(table)


def _cell(value: object) -> str:
    return cell_text(value.tolist() if isinstance(value, np.generic | np.ndarray) else value)


def _texts(given: list[Any], kind: ItemKind, shown: Sequence[str]) -> list[Content]:
    """Return the contents of items that are read as texts, as encoders get them."""
    contents, rows, conversations = dict[int, str](), dict[int, _Row](), dict[int, _Row]()
    for place, item in enumerate(given):
        if isinstance(item, Mapping):
            rows[place] = item
        elif kind.has_sides:
            raise _refusal(place, "is no pair. Give rows such as {'prompt': ..., 'a': ..., 'b': ...}.")
        elif not isinstance(item, str | list | tuple | np.ndarray):
            raise _refusal(place, f"is a {type(item).__name__}. Give a text, a list of messages, or a row as a dict.")
        elif shown:
            raise _refusal(place, f"lacks the columns {listing(shown)}, which the model reads too. Give it as a dict.")
        elif isinstance(item, str):
            contents[place] = item
        else:
            conversations[place] = {"messages": item}
    for own in filter(None, (rows, conversations)):
        contents |= zip(own, _in_table(_table_of(own), kind, shown), strict=True)
    for place, content in sorted(contents.items()):
        if not content and place in conversations:
            raise _refusal(place, 'is no conversation. Give a list such as [{"role": "user", "content": "Hello"}].')
        if not content:
            raise _refusal(place, "is empty. Leave it out.")
        if UNSTORABLE.search(content):
            raise _refusal(place, "holds a NUL or half a character. Remove it.")
    return [contents[place] for place in range(len(given))]


def _in_table(table: Table, kind: ItemKind, shown: Sequence[str]) -> list[str]:
    """Return each row's content below its `shown` columns, or "" if it has none."""
    texts, kinds = table.column(TEXT_COLUMNS), [kind] * len(table.rows)
    found = recognised(table, is_text_chosen=False)
    if found and (found[0].encoded_as, found[0].has_sides) == (kind.encoded_as, kind.has_sides):
        table, contents = with_contents_as_texts(table, found[1]), found[1].contents
        kinds = [found[0] if own else kind for own in contents]
        texts = [own or text for own, text in zip(contents, texts or contents, strict=True)]
    elif table.header == ["messages"]:
        return [""] * len(table.rows)
    elif kind.has_sides or texts is None:
        wanted = "`a` and `b`, and any `prompt`" if kind.has_sides else "`text`, or `messages`"
        hint = " One conversation is given as [messages]." if "role" in table.header else ""
        raise InputError(f"The rows have {listing(table.header) or 'no columns'}, but the model reads {wanted}.{hint}")
    names, fields = other_cells(table, (), are_files=False)
    if missing := [name for name in shown if name not in names]:
        raise InputError(f"The model reads the columns {listing(missing)} too. Add them, with None if empty.")
    columns = (joined([Part(name, own[name]) for name in shown if name in own]) for own in fields)
    return [text and own.with_columns(text, above)[1] for own, text, above in zip(kinds, texts, columns, strict=True)]


def _files(given: list[Any], kind: ItemKind) -> list[Content]:
    """Return the contents of items that are files, or pairs of files."""
    contents: list[Content] = []
    for place, item in enumerate(given):
        files = _files_in(item, kind) if isinstance(item, Mapping) else [item]
        if len(files) != 1 + kind.has_sides or not all(isinstance(own, _FILES) and own for own in files):
            wanted = "a row with the paths `a` and `b`" if kind.has_sides else "a path, or a row with a path in `file`"
            raise _refusal(place, f"is no {kind.name}. Give {wanted}.")
        if all(isinstance(own, str | os.PathLike) for own in files):
            contents.append(kind.with_files("{}", [os.fspath(own) for own in files]))
        elif any(isinstance(own, str | os.PathLike) for own in files):
            raise _refusal(place, "has a path on one side only. Give both sides in the same form.")
        else:
            contents.append([own if isinstance(own, bytes) else _as_file(own) for own in files])
    return contents


def _files_in(row: _Row, kind: ItemKind) -> list[Any]:
    header, values = Table(Path("a row"), list(map(cell_text, row)), [], []), list(row.values())
    return [values[place] for place in kind.file_columns(header)]


def _as_file(photo: Image) -> bytes:
    """Return a picture as a PNG, so that it is turned upright and flattened as any photo's file is."""
    file, fitting = io.BytesIO(), photo.mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
    (photo if fitting else photo.convert("RGB")).save(file, "PNG", compress_level=0, exif=photo.getexif())
    return file.getvalue()
