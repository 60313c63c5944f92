"""Items that are texts."""

from crewlabel.formats.items.item_tables import ItemRow
from crewlabel.items.base import Features, ItemKind, Rendered


class Text(ItemKind):
    """The content is the text itself."""

    name = "text"
    default_encoder = "minilm"

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        return row.text or None

    def text(self, content: str) -> str:
        return content

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(content)
