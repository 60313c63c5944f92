"""Sending items and tables to a server as an upload."""

import io
import secrets
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from crewlabel.errors import InputError
from crewlabel.formats.locations import item_file, location
from crewlabel.formats.tables.columns import FILE_COLUMNS
from crewlabel.formats.tables.table import Table, TableSource, path_of, plain_name
from crewlabel.items import ITEM_KINDS
from crewlabel.progress import Progress
from crewlabel.project.items.sources import Source

Put = Callable[[str, str, BinaryIO], None]  # sends one file of an upload, under a name


def upload_items(put: Put, source: Source, progress: Progress) -> tuple[str, str, str | None]:
    """Send items that were read here, and return the upload, the name of its table, and that of its features."""
    upload, names = secrets.token_hex(8), [item.name for item in source.items]
    places = dict.fromkeys(place for item in source.items for place in item.files)
    sent = {place: f"{number}{PurePosixPath(place).suffix}" for number, place in enumerate(places)}
    for done, (place, name) in enumerate(sent.items(), 1):
        with item_file(location(place)) as file:
            put(upload, name, file)
        progress("Uploading", done, len(sent))
    cells = (ITEM_KINDS[item.kind].cells(item.with_files(sent.__getitem__).content) for item in source.items)
    table = pd.DataFrame([{"item": name, **own} for name, own in zip(names, cells, strict=True)])
    if source.has_made_ids and not sent:
        del table["item"]  # the server makes the same, and fits them to the project's
    elif not sent and FILE_COLUMNS[0] not in map(plain_name, source.other_columns):
        table[FILE_COLUMNS[0]] = ""  # or an id that looks like a path would be taken for a file on the server
    for name in source.other_columns:
        table[name if name not in table else f"{name} (2)"] = [
            (item.fields or {}).get(name, "") for item in source.items
        ]
    put(upload, "items.parquet", io.BytesIO(table.to_parquet()))
    if source.vectors is None:
        return upload, "items.parquet", None
    if source.columns:
        named = pd.DataFrame(source.vectors[:], pd.Index(names, name="item"), source.columns).reset_index()
        put(upload, "features.parquet", io.BytesIO(named.to_parquet()))
        return upload, "items.parquet", "features.parquet"
    np.save(array := io.BytesIO(), source.vectors[:])
    put(upload, "features.npy", io.BytesIO(array.getbuffer()))
    return upload, "items.parquet", "features.npy"


def upload_tables(put: Put, tables: Sequence[TableSource]) -> str:
    """Send tables as they are, each in a folder whose name keeps their order, and return the upload."""
    upload = secrets.token_hex(8)
    for number, table in enumerate(tables):
        path = path_of(table).absolute()  # its folder's name may stand for the labeler
        name = f"{number:06}/{path.parent.name.lstrip('.') or 'folder'}/{path.name.lstrip('.')}"
        if isinstance(table, Table):
            columns = [pa.array(table.cells(place), pa.string()) for place in range(len(table.header))]
            pq.write_table(pa.table(columns, names=table.header), packed := io.BytesIO())
            put(upload, name, io.BytesIO(packed.getbuffer()))
            continue
        try:
            with table.open("rb") as file:
                put(upload, name, file)
        except OSError as error:
            raise InputError(f"Cannot read {table}: {error.strerror}. Check the path.") from None
    return upload
