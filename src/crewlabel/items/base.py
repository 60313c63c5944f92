"""What every kind of item provides. `tests/items/test_contract.py` holds each kind to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crewlabel.encoders import Encoder
from crewlabel.formats.items.folders import FileType
from crewlabel.formats.items.item_tables import ItemRow

Features = Callable[[], list[tuple[str, float]]]  # reads the first of an item's features, with their names


@dataclass(frozen=True)
class Rendered:
    """An item as it is sent to a page. It never holds a file's name or metadata, which could bias a vote."""

    body: bytes | str
    media_type: str = "text/plain"
    caption: str = ""  # the columns that the owner shows beside it


class ItemKind(ABC):
    """How one kind of item is recognised, shown and encoded.

    Each item stores a string, its *content*. For a kind with a `file_type`, that is where the file lies. For a
    kind with `columns`, it is a JSON object of the cells in those. Such a kind is a subclass of `Text`, whose encoders
    then read its `text`. Other code never asks which kind it has, but asks the kind what to do.
    """

    name: str  # stored with each item, and the name of its widget
    qualifier = ""  # follows the name in an upload's preview, where that alone would say too little
    file_type: FileType | None = None
    columns: tuple[str, ...] = ()  # in lower case. A table that has all of them holds items of this kind.
    default_encoder: str | None = None  # None if features can only come from the owner
    chunk_size = 128  # items that are encoded at once
    has_thumbnail = False  # whether `thumbnail` gives a picture that lists can show
    label_studio_field = "text"  # where a task of Label Studio's holds such an item
    suits_language_models = True  # whether they can take what `render` gives
    zero_shot_cost = ""  # what the owner is told before class names label such items
    has_transcripts = False  # whether a table with texts that names such files is one of texts

    @property
    def encoded_as(self) -> str:
        """The name of the kind whose encoders take these items."""
        return self.name

    def suited_encoder(self, texts: Sequence[str]) -> str | None:
        """Return the name of the encoder that items with these texts get unless the owner chooses one."""
        return self.default_encoder

    def with_caption(self, item: Rendered, caption: str) -> Rendered:
        """Return a rendered item with the columns that the owner shows beside it."""
        return replace(item, caption=caption)

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        """Return the content that a table's row gives, or None if the row is not of this kind. Files do not ask."""
        return None

    def text(self, content: str) -> str:
        """Return the text by which the owner's lists show the item, and other tools' files may name it."""
        return ""

    def encoder_input(self, content: str | bytes, encoder: Encoder) -> Any:
        """Return what the encoder takes for one item. A file comes as its bytes on a cluster."""
        return content

    @abstractmethod
    def render(self, content: str, longest: int, features: Features) -> Rendered:
        """Return what the kind's widget shows, with pictures of at most `longest` pixels a side.

        A file that cannot be shown raises UnreadableFile.
        """

    def thumbnail(self, content: str, longest: int, features: Features) -> Rendered:
        """Return what lists show of the item, which is a picture if the kind `has_thumbnail`."""
        return self.render(content, longest, features)
