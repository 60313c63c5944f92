"""Items that are texts."""

from collections.abc import Sequence

from crewlabel.formats.items.item_tables import ItemRow
from crewlabel.items.base import Features, ItemKind, Rendered


class Text(ItemKind):
    """The content is the text itself."""

    name = "text"
    default_encoder = "minilm"
    chunk_size = 256  # so that texts of one length, which are encoded together, are many
    encoded_as = "text"

    def suited_encoder(self, texts: Sequence[str]) -> str:
        from crewlabel.encoders.languages import text_encoder_for

        return text_encoder_for(texts)

    def with_caption(self, item: Rendered, caption: str) -> Rendered:
        """The columns stand above a text, as the encoder reads them, and beside an item that has parts."""
        if caption and not self.columns:
            return Rendered(f"{caption}\n\n{item.body!s}")
        return super().with_caption(item, caption)

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        return None if self.columns else row.text or None

    def text(self, content: str) -> str:
        return content

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(content)
