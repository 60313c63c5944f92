"""Reading a long text in parts that each fit a model."""

import math
import sys
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value

MOST_TOKENS = 8192  # of a text, for the revisions that read all of it: about 6,000 English words
LONGEST_WINDOW = 512  # tokens that any model is given at once
_EXCERPTS, _EXCERPT_TOKENS = 4, 126
_STRETCH = 4000  # characters, which hold an excerpt many times over


def equal_parts(length: int, room: int) -> list[slice]:
    """Cut a text of `length` tokens into the fewest equal parts of at most `room` tokens."""
    count = max(1, math.ceil(length / room))
    sizes = [length // count + (part < length % count) for part in range(count)]
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def excerpts(length: int, room: int) -> list[slice]:
    """Return the parts that are read of a text of `length` tokens, each of at most `room` tokens.

    They are all of it, unless it is too long. Then they are its start, its end and evenly spaced parts between.
    """
    if length <= max(_EXCERPTS * _EXCERPT_TOKENS, room):
        return equal_parts(length, room)
    return _spread(length, min(room, _EXCERPT_TOKENS))


def equal_parts_in_graph(length: "Value", room: int) -> tuple["Value", "Value"]:
    """Return the starts and the ends of the `equal_parts`, in an ONNX graph."""
    count = ((length + room - 1) // room).op("Max", 1)
    start, end = (
        part * (length // count) + part.op("Min", length % count) for part in (count.places(), count.places() + 1)
    )
    return start, end


def excerpts_in_graph(length: "Value", room: int) -> tuple["Value", "Value"]:
    """Return the starts and the ends of the `excerpts`, in an ONNX graph."""
    size, is_long = min(room, _EXCERPT_TOKENS), length > max(_EXCERPTS * _EXCERPT_TOKENS, room)
    spread = (length - size) * length.like(_EXCERPTS).places() // (_EXCERPTS - 1)
    # Both answers stand in a row, and the one that applies is cut out.
    first, last = is_long.choose(length.like(0), _EXCERPTS), is_long.choose(length.like(_EXCERPTS), sys.maxsize)
    both = zip((spread, spread + size), equal_parts_in_graph(length, room), strict=True)
    start, end = (length.graph.concatenate(own, 0).cut(first, last) for own in both)
    return start, end


def shortened(text: str) -> str:
    """Return as much of a text as `excerpts` needs, so that a book takes no longer to tokenize than a few pages."""
    return text if len(text) <= _EXCERPTS * _STRETCH else " ".join(text[part] for part in _spread(len(text), _STRETCH))


def _spread(length: int, size: int) -> list[slice]:
    starts = [(length - size) * part // (_EXCERPTS - 1) for part in range(_EXCERPTS)]
    return [slice(start, start + size) for start in starts]
