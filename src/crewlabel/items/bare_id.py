"""Items that are ids alone, for things that are kept elsewhere. Only their votes can label them."""

from pathlib import PurePosixPath

from crewlabel.formats.items.item_tables import ItemRow
from crewlabel.formats.items.photos import PHOTO_SUFFIXES
from crewlabel.formats.tools.matching import looks_like_file
from crewlabel.items.base import Features, ItemKind, Rendered


class BareId(ItemKind):
    """Labelers see the id, by which they look the thing up. A file's name could bias them, and is not shown."""

    name = "id"
    qualifier = " without text or numbers"

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        is_file_name = PurePosixPath(name).suffix.lower() in PHOTO_SUFFIXES or ("/" in name and looks_like_file(name))
        return "" if is_file_name else name

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(content)
