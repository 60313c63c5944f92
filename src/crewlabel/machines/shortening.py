"""Fitting a long item into a prompt, so that neither side of a pair is favoured and the last reply stays."""

from collections.abc import Sequence

from crewlabel.items.base import Part

_SHORTEST = 100  # characters that are worth showing of a part
GAP = " […] "


def lengths_within(columns: Sequence[Part], parts: Sequence[Part], room: int) -> list[int | None]:
    """Return how many characters to show of each column and then each part, or None for one that is left out.

    The columns, each side, and what the sides share have the same `room`, whatever the others take.
    """
    groups: dict[str | None, dict[int, int]] = {}
    for place, part in enumerate([*columns, *parts]):
        if isinstance(part.body, str):
            groups.setdefault(None if place < len(columns) else part.side, {})[place] = len(part.body)
    shown: list[int | None] = [0] * (len(columns) + len(parts))
    for group in groups.values():
        for place, length in zip(group, _shared_out(list(group.values()), room), strict=True):
            shown[place] = length
    return shown


def without_middle(text: str, length: int) -> str:
    """Return the start and the end of a text, this many characters in all, with a mark for what lay between."""
    return text if len(text) <= length else text[: length - length // 2] + GAP + text[len(text) - length // 2 :]


def _shared_out(lengths: list[int], room: int) -> list[int | None]:
    """Share the room among texts. The last may take half, and the others are cut to one length.

    If they are too many for that, the first and the latest stay.
    """
    *earlier, last = lengths
    last = min(last, max(room // 2, room - sum(earlier)))
    left = room - last
    kept, needed = [], 0
    for place in [0, *range(len(earlier) - 1, 0, -1)][: len(earlier)]:
        if (needed := needed + min(earlier[place], _SHORTEST)) > left:
            break
        kept.append(place)
    shown: list[int | None] = [None] * len(earlier)
    for done, place in enumerate(sorted(kept, key=earlier.__getitem__)):
        shown[place] = length = min(earlier[place], left // (len(kept) - done))
        left -= length
    return [*shown, last]
