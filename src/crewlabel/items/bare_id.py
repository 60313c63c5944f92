"""Items that are ids alone, for things that are kept elsewhere. Only their votes can label them."""

from crewlabel.formats.items.item_tables import ItemRow
from crewlabel.formats.tools.matching import looks_like_file
from crewlabel.items.base import Features, ItemKind, Rendered


class BareId(ItemKind):
    """Labelers see the id, by which they look the thing up. A file's name could bias them, and is not shown."""

    name = "id"

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        return "" if looks_like_file(name) else name

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(content)
