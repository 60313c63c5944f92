"""Classes that name a side of a pair, such as `a` or `B is better`, and what they become when the sides are swapped."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+|[>=≈]+")  # some scripts put no space after a side's letter
_LESS = re.compile(r"(\w+)\s*(<+)\s*(\w+)")
_FIRST_TO_SECOND = {"a": "b", "left": "right", "first": "second", "1st": "2nd", "#1": "#2"}
_OTHER = _FIRST_TO_SECOND | {second: first for first, second in _FIRST_TO_SECOND.items()}
_NUMBERED = re.compile(r"(reply|response|answer|output|model|assistant|option|side|text|photo|image)[\W_]*([12])\b")
# Unlike the article, a side's "a" is a capital within a name, or its last word.
_LONE_SIDE = re.compile(r"(?<![^\W_])(?:[bB]|(?<=.)A|[aA](?=\W*$))(?![^\W_])")
_BOTH_SIDES = re.compile(r"(?<![^\W_])a[\W_]*(or|and|vs|[/=≈&])[\W_]*b(?![^\W_])", re.IGNORECASE)


def _words(name: object) -> tuple[str, ...]:
    marked = _NUMBERED.sub(r"\1 side\2", str(name).casefold())
    marked = _LESS.sub(lambda found: f"{found[3]} {'>' * len(found[2])} {found[1]}", marked)
    return tuple({"side1": "#1", "side2": "#2"}.get(word, word) for word in _WORD.findall(marked))


def mirror_of(classes: Sequence[object]) -> list[int]:
    """Return the number of the class that each becomes when the sides are swapped, which for most is its own.

    A class has a counterpart if the two names differ only in one or more words for the sides.
    """
    words = list(map(_words, classes))
    found = list(range(len(words)))
    for number, own in enumerate(words):
        for other, theirs in enumerate(words[:number] if _OTHER.keys() & set(own) else ()):
            are_opposite = len(own) == len(theirs) and all(
                b in (a, _OTHER.get(a)) for a, b in zip(own, theirs, strict=False)
            )
            if are_opposite and own != theirs and (found[number], found[other]) == (number, other):
                found[number], found[other] = other, number
    return found


def has_side_classes(classes: Sequence[object]) -> bool:
    """Return whether some of these classes name the sides of a pair, each with its counterpart."""
    return mirror_of(classes) != list(range(len(classes)))


def sides_of(classes: Sequence[object]) -> list[int]:
    """Return for each class 1 if it names side a, -1 if it names side b, and otherwise 0."""

    def side(own: object, other: object) -> int:
        differing = [a for a, b in zip(_words(own), _words(other), strict=True) if a != b]
        return 0 if not differing else 1 if differing[0] in _FIRST_TO_SECOND else -1

    return [side(name, classes[other]) for name, other in zip(classes, mirror_of(classes), strict=True)]


def names_a_side(name: str) -> bool:
    """Return whether a question's or a class's name speaks of side a or b, other than as in "A or B?"."""
    return bool(_LONE_SIDE.search(_BOTH_SIDES.sub("", name)) or _NUMBERED.search(name.casefold()))


def column_names_a_side(name: str) -> bool:
    """Return whether a column's name, such as `context_a` or `chosen_score`, speaks of one side of a pair."""
    return not {"a", "b", "#1", "#2", "chosen", "rejected"}.isdisjoint(_words(name))
