"""Items that are pairs of photos, to be compared under a shared prompt."""

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import PurePath

from PIL import Image, ImageOps

from crewlabel.encoders import Encoder
from crewlabel.encoders.pairs import Sides
from crewlabel.formats.items.folders import PHOTOS
from crewlabel.formats.items.photos import as_jpeg, open_photo, render_photo
from crewlabel.formats.locations import location, read_file
from crewlabel.formats.tables.table import Table
from crewlabel.items.base import Features, ItemKind, Part, Recognised, Rendered
from crewlabel.items.conversation import as_content
from crewlabel.items.pair import PAIR_PROMPTS, Pair, author_columns, side_columns

_GAP = 8  # pixels between the photos, where they are one picture


class PhotoPair(ItemKind):
    """The content is a JSON object of the `prompt`, and of where the photos `a` and `b` lie."""

    name = "photo-pair"
    columns, usual_classes, secret_columns = Pair.columns, Pair.usual_classes, Pair.secret_columns
    has_files = has_sides = has_thumbnail = True
    default_encoder = "dinov2"
    encoded_as = "photo"
    chunk_size = 8

    def in_table(self, table: Table, *, has_texts: bool) -> Recognised | None:
        places, prompt = side_columns(table), table.position(PAIR_PROMPTS)
        names = [cell.strip() for at in places for cell in table.cells(at) if cell.strip()]
        if has_texts or not (names and all(PurePath(name).suffix.lower() in PHOTOS.suffixes for name in names)):
            return None
        pairs = (
            {"prompt": "" if prompt is None else row[prompt], "a": row[places[0]].strip(), "b": row[places[1]].strip()}
            for row in table.rows
        )
        contents = [as_content(pair) if pair["a"] and pair["b"] else "" for pair in pairs]
        return Recognised(contents, places if prompt is None else [prompt, *places], author_columns(table))

    def cells(self, content: str) -> dict[str, str]:
        return dict(json.loads(content))

    def file_columns(self, table: Table) -> list[int]:
        return side_columns(table)

    def files(self, content: str) -> list[str]:
        return list(map(self.cells(content).__getitem__, "ab"))

    def with_files(self, content: str, places: Sequence[str]) -> str:
        return as_content(self.cells(content) | dict(zip("ab", places, strict=True)))

    def text(self, content: str) -> str:
        return self.cells(content)["prompt"]

    def encoder_input(self, content: str | list[bytes], encoder: Encoder) -> Sides:
        files = list(map(location, self.files(content))) if isinstance(content, str) else content
        a, b = (open_photo(file, encoder.side) for file in files)
        # By the files, since every encoder must put them in the same order.
        first, second = (file if isinstance(file, bytes) else read_file(file) for file in files)
        return Sides(a, b, (0, hashlib.sha256(first).digest()), (0, hashlib.sha256(second).digest()))

    def prompt(self, content: str) -> str:
        return self.text(content)

    def swapped(self, content: str) -> str:
        return self.with_files(content, self.files(content)[::-1])

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        photos = [render_photo(location(place), longest) for place in self.files(content)]
        parts = [Part("Prompt", prompt, "user")] if (prompt := self.text(content)) else []
        parts += [Part("Photo", photo, side=side) for photo, side in zip(photos, "AB", strict=True)]
        return Rendered(_side_by_side(photos, min(longest, 1280) // 2), "image/jpeg", parts)


def _side_by_side(photos: Sequence[bytes], side: int) -> bytes:
    """Return two JPEGs as one, each within a square of this many pixels."""
    both = Image.new("RGB", (2 * side + _GAP, side), "white")
    for place, photo in enumerate(photos):
        both.paste(ImageOps.pad(Image.open(io.BytesIO(photo)), (side, side), color="white"), (place * (side + _GAP), 0))
    return as_jpeg(both)
