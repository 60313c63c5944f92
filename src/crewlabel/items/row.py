"""Items that are rows of numbers."""

from crewlabel.formats.items.item_tables import ItemRow
from crewlabel.items.base import Features, ItemKind, Rendered


class Row(ItemKind):
    """A row has no content of its own. Labelers see its features, a name and a value on each line."""

    name = "row"
    qualifier = " of numbers"

    def content_in(self, name: str, row: ItemRow, *, has_features: bool) -> str | None:
        return "" if has_features else None

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered("".join(f"{' '.join(name.split())}\t{value:.4g}\n" for name, value in features()))
