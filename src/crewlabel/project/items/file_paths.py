"""The stored paths of items' files. Those of uploads are relative, so that the project's folder can move."""

from pathlib import Path

from crewlabel.store.items import Item

UPLOADS = "uploads"


def is_uploaded(path: str) -> bool:
    """Return whether a stored path is that of an upload, and so relative to the project's folder."""
    return path.startswith(f"{UPLOADS}/")


def as_stored(folder: Path, item: Item) -> Item:
    """Return the item as the database keeps it: with a relative path for a file among the project's uploads."""

    def relative(place: str) -> str:
        path, uploads = Path(place), (folder / UPLOADS).resolve()
        if path.is_absolute() and (real := path.parent.resolve() / path.name).is_relative_to(uploads):
            return f"{UPLOADS}/{real.relative_to(uploads).as_posix()}"
        return place

    return item.with_files(relative) if UPLOADS in item.content else item


def as_found(root: str, item: Item) -> Item:
    """Return a stored item with the places at which its files can be opened. `root` is the project's."""
    return item.with_files(lambda place: f"{root}/{place}" if is_uploaded(place) else place)
