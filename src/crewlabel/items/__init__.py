"""The kinds of item, one module each.

A new kind needs its module, a line in `ITEM_KINDS`, and a widget of the same name in `web/static/items`.
"""

from collections.abc import Iterable
from pathlib import PurePath

from crewlabel.items.bare_id import BareId
from crewlabel.items.base import ItemKind, Part, Rendered
from crewlabel.items.conversation import Conversation
from crewlabel.items.pair import Pair
from crewlabel.items.photo import Photo
from crewlabel.items.photo_pair import PhotoPair
from crewlabel.items.row import Row
from crewlabel.items.sound import Sound
from crewlabel.items.text import Text
from crewlabel.items.video import Video

__all__ = ["ITEM_KINDS", "ItemKind", "Part", "Rendered", "file_kinds", "kind_of_file", "plural_names"]

# Items get the first kind that fits them, so the more particular kinds come first.
_IN_ORDER = (Photo(), Sound(), Video(), Text(), PhotoPair(), Pair(), Conversation(), Row(), BareId())
ITEM_KINDS: dict[str, ItemKind] = {kind.name: kind for kind in _IN_ORDER}


def file_kinds() -> list[ItemKind]:
    """Return the kinds whose items are files."""
    return [kind for kind in ITEM_KINDS.values() if kind.file_type]


def kind_of_file(path: PurePath) -> ItemKind | None:
    """Return the kind of item that a file is by its suffix, or None if it is no item."""
    suffix = path.suffix.lower()
    return next((kind for kind in file_kinds() if kind.file_type and suffix in kind.file_type.suffixes), None)


def plural_names(kinds: Iterable[ItemKind]) -> str:
    """Return kinds as a message offers them, such as "photos, sounds or videos"."""
    *others, last = [f"{kind.name}s" for kind in kinds]
    return f"{', '.join(others)} or {last}" if others else last
