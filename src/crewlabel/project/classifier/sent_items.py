"""Reading the items that a request sends to a published model. Nothing in them is taken for a path or an address."""

import base64
import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.item_tables import ItemRow, ids_from
from crewlabel.formats.items.suffixes import suffix_of
from crewlabel.formats.storable import storable
from crewlabel.formats.tables.columns import TEXT_COLUMNS
from crewlabel.formats.tables.table import MOST_COLUMNS, Table, cell_text
from crewlabel.items import ITEM_KINDS, ItemKind
from crewlabel.items.encoding import kind_for
from crewlabel.library.model import Model
from crewlabel.models.arrays import Floats
from crewlabel.models.features import checked_features
from crewlabel.project.folder.storage import Setup
from crewlabel.project.items.file_paths import UPLOADS
from crewlabel.store.items import Item

LONGEST_TEXT = 200_000  # characters of one item
EXAMPLE_TEXT = "A text to label"
_NO_ROW = ItemRow("", "")


@dataclass(frozen=True, eq=False)
class SentItem:
    """An item as a project would store it, with the bytes of its files or with its features.

    Its name follows from its content, so the same item always has the same.
    """

    item: Item
    files: tuple[bytes, ...] = ()
    features: Floats | None = None

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        cells = [self.item.content, *(self.item.fields or {}).values(), *self.files]
        return sum(map(len, cells)) + (0 if self.features is None else self.features.nbytes)


def sent_item(value: JsonValue, model: Model, kind: ItemKind | None) -> SentItem:
    """Read one item for a model whose encoder takes this `kind`, or that takes features, or raise InputError."""
    if kind is None:
        return _of_features(value, model)
    return _of_files(value, kind) if kind.has_files else _of_row(value, model, kind)


def example_of(setup: Setup) -> JsonValue:
    """Return an item in the form that a project's classifier takes, for its owner to fill in."""
    if setup.encoder is None:
        return [0.0] * setup.width
    kind = kind_for(setup.encoder)
    content = f"THE {kind.encoded_as.upper()} IN BASE64" if kind.has_files else EXAMPLE_TEXT
    columns: dict[str, JsonValue] = dict.fromkeys([] if kind.has_files else setup.shown_columns, "")
    if kind.has_sides:
        return {"prompt": "", "a": content, "b": content, **columns}
    return {"text": content, **columns} if columns else content


def shows_features(kind: ItemKind) -> bool:
    """Return whether items of this kind can do with features alone."""
    return kind.content_in("", _NO_ROW, has_features=True) is not None


def _of_features(value: JsonValue, model: Model) -> SentItem:
    width = model.n_features_in_
    if isinstance(value, dict) and model.columns:
        if missing := [name for name in model.columns if name not in value]:
            raise InputError(f"It lacks the features {listing(missing)}. Give each as a number.")
        value = [value[str(name)] for name in model.columns]
    if not (isinstance(value, list) and len(value) == width and all(isinstance(own, int | float) for own in value)):
        raise InputError(f"This model has no encoder, and takes features. Give a list of {width:,} numbers.")
    try:
        features = checked_features(np.array([value], float))[0].astype(np.float32)
    except (InputError, OverflowError):
        raise InputError("One of its features is NaN, infinite or huge. Give ordinary numbers.") from None
    kind = next(filter(shows_features, ITEM_KINDS.values()))
    return SentItem(Item(f"r{_digest(features.tobytes())[:12]}", kind.name, "", _digest(b"")), features=features)


def _of_files(value: JsonValue, kind: ItemKind) -> SentItem:
    """Read a photo or a clip, or an object with two of them."""
    file_type = ITEM_KINDS[kind.encoded_as].file_type
    assert file_type is not None
    wanted = f"the bytes of a {kind.encoded_as} in base64"
    given, prompt = [value], ""
    if kind.has_sides:
        cells = value if isinstance(value, dict) else {}
        given, prompt = [cells.get("a"), cells.get("b")], storable(cell_text(cells.get("prompt")))
        wanted = f"an object whose a and b each have {wanted}"
        _check_length(len(prompt))
    files = tuple(map(_decoded, given))
    if not all(files):
        raise InputError(f"Give {wanted}. The server opens no path and no address.")
    digests, empty = list(map(_digest, files)), json.dumps({"prompt": prompt})
    digest = _digest(kind.with_files(empty, digests).encode()) if kind.has_sides else digests[0]
    suffixes = [suffix_of(own, file_type.suffixes) for own in files]
    places = [f"{UPLOADS}/collected/{own}{suffix}" for own, suffix in zip(digests, suffixes, strict=True)]
    name = digest[:16] if kind.has_sides else digest[:16] + suffixes[0]
    return SentItem(Item(name, kind.name, kind.with_files(empty, places), digest), files)


def _decoded(value: JsonValue) -> bytes:
    """Return the bytes in base64 or in a data URL, which are empty if the value is neither."""
    if not isinstance(value, str):
        return b""
    try:
        text = value.partition(";base64,")[2] if value.startswith("data:") else value
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return b""


def _of_row(value: JsonValue, model: Model, kind: ItemKind) -> SentItem:
    """Read a text, a list of messages, or an object that is like a table's row."""
    row = value if isinstance(value, dict) else {"messages" if isinstance(value, list) else "text": value}
    if len(row) > MOST_COLUMNS:
        raise InputError(f"It has {len(row):,} fields, and the limit is {MOST_COLUMNS:,}. Leave the others out.")
    cells = {name: storable(cell_text(own)) for name, own in row.items()}
    _check_length(sum(map(len, cells.values())))
    if missing := [name for name in model.shown_columns if name not in cells]:
        raise InputError(f"The model reads the columns {listing(missing)} too. Give an object that has them.")
    is_text = isinstance(value, str) and not kind.has_sides
    own, content = (kind, cells["text"]) if is_text else _content(cells, kind)
    if not content.strip():
        wanted = "an object with a and b" if kind.has_sides else "a text, a list of messages, or an object with text"
        raise InputError(f"It has nothing that this model reads. Give {wanted}.")
    fields = {name: cells[name] for name in model.shown_columns if cells[name]}
    item = Item("", own.name, content, _digest(content.encode()), fields or None)
    return SentItem(replace(item, name=ids_from([item.as_seen(model.shown_columns).content])[0]))


def _content(cells: dict[str, str], kind: ItemKind) -> tuple[ItemKind, str]:
    """Return the kind and the content of a row, among the kinds that are encoded like `kind`."""
    table = Table(Path("the item"), list(cells), [list(cells.values())], [1])
    texts = table.column(TEXT_COLUMNS)
    for own in ITEM_KINDS.values():
        is_alike = (own.encoded_as, own.has_sides) == (kind.encoded_as, kind.has_sides)
        if is_alike and own.columns and (found := own.in_table(table, has_texts=texts is not None)):
            return own, found.contents[0]
    return kind, (texts and kind.content_in("", ItemRow(texts[0], ""), has_features=False)) or ""


def _check_length(length: int) -> None:
    if length > LONGEST_TEXT:
        raise InputError(f"It has {length:,} characters, and the limit is {LONGEST_TEXT:,}. Shorten it.")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
