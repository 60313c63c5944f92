"""What every kind of item provides. `tests/items/test_contract.py` holds each kind to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crewlabel.encoders import Encoder
from crewlabel.errors import InputError
from crewlabel.formats.items.folders import FileType
from crewlabel.formats.items.item_tables import ItemRow
from crewlabel.formats.tables.columns import FILE_COLUMNS, ITEM_COLUMNS
from crewlabel.formats.tables.table import Table
from crewlabel.models.arrays import Floats

Features = Callable[[], list[tuple[str, float]]]  # reads the first of an item's features, with their names


@dataclass(frozen=True)
class Part:
    """One part of an item under its heading: a text, which may be Markdown, or a JPEG."""

    heading: str
    body: str | bytes
    role: str = ""  # of a message
    side: str = ""  # "A" or "B", if it belongs to one side of a pair
    is_data: bool = False  # such as a tool's arguments, which are shown as they are
    is_background: bool = False  # such as a system prompt, which is folded if it is long

    @property
    def title(self) -> str:
        """The heading, with the side if it has one."""
        return f"{self.side}: {self.heading}" if self.side else self.heading


def joined(parts: Sequence[Part]) -> str:
    """Return the parts that are texts as one, each after its heading."""
    return "\n\n".join(f"{part.title}: {part.body}" for part in parts if isinstance(part.body, str))


@dataclass(frozen=True)
class Rendered:
    """An item as it is sent to a page or a model. It never holds a file's name or metadata, which could bias a vote.

    `body` is all of it in one piece. A kind that is read as text, or has several parts, also gives those `parts`.
    """

    body: bytes | str
    media_type: str = "text/plain"
    parts: Sequence[Part] = ()
    columns: Sequence[Part] = ()  # those that the owner shows with it

    @property
    def all_parts(self) -> list[Part]:
        """The shown columns, and then the item itself."""
        return [*self.columns, *(self.parts or [Part("Item", self.body)])]


class Recognised(NamedTuple):
    """The items that a table holds in columns of their own: each row's content, or "", and the columns `used`.

    `renamed` gives the usual name for other columns, by their positions.
    """

    contents: list[str]
    used: Collection[int]
    renamed: dict[int, str] = {}  # noqa: RUF012 (it is never changed)


class ItemKind(ABC):
    """How one kind of item is recognised, shown and encoded.

    Each item stores a string, its *content*. For a kind with a `file_type`, that is where the file lies. For a kind
    with `columns`, it is JSON. Other code never asks which kind it has, but asks the kind what to do.
    """

    name: str  # stored with each item, and the name of its widget
    qualifier = ""  # follows the name in an upload's preview, where that alone would say too little
    file_type: FileType | None = None  # if an item is one file
    has_files = False  # whether its content names any
    columns: tuple[str, ...] = ()  # the plain names by which a table's header shows that it may hold this kind
    default_encoder: str | None = None  # None if features can only come from the owner
    chunk_size = 128  # items that are encoded at once
    has_thumbnail = False  # whether `thumbnail` gives a picture that lists can show
    label_studio_field = "text"  # where a task of Label Studio's holds such an item
    suits_language_models = True  # whether they can take what `render` gives
    zero_shot_cost = ""  # what the owner is told before class names label such items
    has_transcripts = False  # whether a table with texts that names such files is one of texts
    is_trainable = False  # whether it has a `training_record`
    has_sides = False  # whether it has two sides to compare, which `swapped` exchanges
    usual_classes: tuple[str, ...] = ()  # of its question, if the owner gives none
    secret_columns: tuple[str, ...] = ()  # other columns that would bias whoever saw them
    # The bounds on how close near-duplicates are, as `Neighbours` takes them: in their features, and in their
    # `fingerprint`, if that has a width.
    feature_ratios, fingerprint_ratios, fingerprint_width = (0.0, 0.1), (0.0, 0.0), 0

    @property
    def encoded_as(self) -> str:
        """The name of the kind whose encoders take these items, or their sides."""
        return self.name

    def suited_encoder(self, texts: Sequence[str]) -> str | None:
        """Return the name of the encoder that items with these texts get unless the owner chooses one."""
        return self.default_encoder

    def in_table(self, table: Table, *, has_texts: bool) -> Recognised | None:
        """Return the items of this kind in a table's own `columns`, or None. `has_texts` says that it has texts too."""
        return None

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        """Return the content that a table's row gives, or None if the row is not of this kind. Files do not ask."""
        return None

    def cells(self, content: str) -> dict[str, str]:
        """Return the cells of a table's row that give this content, by column."""
        return {"file": content} if self.file_type else {"text": self.text(content)}

    def file_columns(self, table: Table) -> list[int]:
        """Return the positions of the columns that would name the files of such items, as far as a table has them."""
        return [] if (place := table.position((*FILE_COLUMNS, *ITEM_COLUMNS))) is None else [place]

    def files(self, content: str) -> list[str]:
        """Return where the item's files lie."""
        return [content] if self.file_type else []

    def with_files(self, content: str, places: Sequence[str]) -> str:
        """Return the content with other places in the stead of its `files`."""
        return places[0] if places else content

    def text(self, content: str) -> str:
        """Return the text by which the item is searched and exported, and other tools' files may name it."""
        return ""

    def with_columns(self, content: str, columns: str) -> tuple[str, str]:
        """Return the kind's name and the content that encoders get, given the text of the shown columns."""
        return self.name, content

    def encoder_input(self, content: Any, encoder: Encoder) -> Any:
        """Return what the encoder takes for one item. On a cluster, a list of its files' bytes stands for them."""
        return content

    def fingerprint(self, content: str) -> Floats:
        """Return numbers that stay nearly the same in any copy of the item. A damaged file raises UnreadableFile."""
        raise NotImplementedError

    def swapped(self, content: str) -> str:
        """Return the content with its sides exchanged, if it has any."""
        return content

    def prompt(self, content: str) -> str:
        """Return what a pair's sides reply to, which is empty if they have no prompt."""
        return ""

    def longer_side(self, content: str) -> int:
        """Return 1 if side a is the longer text, -1 if b is, and otherwise 0."""
        return 0

    def is_chat(self, content: str) -> bool:
        """Return whether the item is made of messages."""
        return False

    def training_record(self, content: str, preferred: int, *, as_chat: bool) -> dict[str, Any]:
        """Return the item as TRL reads it, with `as_chat` as messages. `preferred` is 1 for side a and -1 for b."""
        raise InputError(
            f"The format trl is for conversations and pairs of them or of texts, not for {self.name}s. Choose another."
        )

    @abstractmethod
    def render(self, content: str, longest: int, features: Features) -> Rendered:
        """Return what the kind's widget shows, with pictures of at most `longest` pixels a side.

        A file that cannot be shown raises UnreadableFile.
        """

    def thumbnail(self, content: str, longest: int, features: Features) -> Rendered:
        """Return what lists show of the item, which is a picture if the kind `has_thumbnail`."""
        return self.render(content, longest, features)
