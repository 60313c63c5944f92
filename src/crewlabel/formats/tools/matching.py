"""Finding the owner's items behind the addresses, upload names or texts by which another tool knew them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qs, unquote

_UPLOAD_PREFIX = re.compile(r"[0-9a-fA-F]{8}-(?=.)")
_FILE = re.compile(r"[^\n]*\.\w{2,5}([?#].*)?")


def looks_like_file(cell: str) -> bool:
    return bool(_FILE.fullmatch(cell)) and len(cell) < 2000 and not re.fullmatch(r"[-+\d.,]+", cell)


class Matcher:
    """`texts` gives each item's text, or an empty one, by its id."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._names = texts.keys()
        self._by_text: dict[str, list[str]] = defaultdict(list)
        self._by_end: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, text in texts.items():
            self._by_text[text.strip()].append(name)
            parts = tuple(unicodedata.normalize("NFC", name).split("/"))
            for start in range(len(parts)):
                self._by_end[parts[start:]].append(name)
            self._by_end["", _as_uploaded(parts[-1])].append(name)

    def matches(self, cell: str) -> list[str]:
        """Several, if nothing tells them apart."""
        if cell in self._names:
            return [cell]
        if cell.strip() and cell.strip() in self._by_text:
            return self._by_text[cell.strip()]
        paths = _paths(cell)
        ends = [path[start:] for path in paths for start in range(len(path))]
        for end in [*sorted(ends, key=len, reverse=True), *(("", _as_uploaded(path[-1])) for path in paths)]:
            if found := self._by_end.get(end):
                return ["/".join(end)] if "/".join(end) in self._names else found
        return []


def original_names(cells: Iterable[str]) -> dict[str, str]:
    """Without the items at hand: each file's name as it was likely called, unless two would then be the same."""
    names = {cell: _likeliest(cell) if looks_like_file(cell) else cell for cell in cells}
    uses = Counter(names.values())
    return {cell: name if uses[name] == 1 else cell for cell, name in names.items()}


def _likeliest(cell: str) -> str:
    if "?d=" in cell:
        return "/".join(_paths(cell)[0])
    if "/upload/" in cell:
        return _paths(cell)[1][-1]
    return _paths(cell)[0][-1] if "://" in cell else cell


def _paths(cell: str) -> list[tuple[str, ...]]:
    """What the cell may stand for, the likeliest first."""
    address, _, query = cell.partition("?")
    paths = []
    for path in (*parse_qs(query.replace("+", "%2B")).get("d", []), unquote(address), address, cell):
        *folders, file = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
        paths += [(*folders, file), (*folders, file[9:] if _UPLOAD_PREFIX.match(file) else file)]
    return paths


def _as_uploaded(file: str) -> str:
    """Label Studio's server turns spaces into underscores, and drops most other signs."""
    return re.sub(r"[^-\w.]", "", file.strip().replace(" ", "_"))
