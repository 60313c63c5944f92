"""Photos that were added from the page are stored by relative paths, so that the project's folder can move."""

from dataclasses import replace
from pathlib import Path

from crewlabel.store.items import Item

UPLOADS = "uploads"


def is_uploaded(path: str) -> bool:
    return path.startswith(f"{UPLOADS}/")


def as_stored(folder: Path, item: Item) -> Item:
    if item.is_file and UPLOADS in item.content:
        path, home = Path(item.content), (folder / UPLOADS).resolve()
        if path.is_absolute() and (real := path.parent.resolve() / path.name).is_relative_to(home):
            return replace(item, content=f"{UPLOADS}/{real.relative_to(home).as_posix()}")
    return item


def as_found(folder: Path, item: Item) -> Item:
    is_relative = item.is_file and is_uploaded(item.content)
    return replace(item, content=str(folder / item.content)) if is_relative else item
