"""Items that are pairs of texts or conversations, to be compared under a shared prompt."""

import json
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any

from crewlabel.encoders import Encoder
from crewlabel.encoders.pairs import Sides
from crewlabel.formats.items.conversations import Message, as_messages, text_or_messages
from crewlabel.formats.items.feature_tables import is_number
from crewlabel.formats.tables.table import Table
from crewlabel.items.base import Features, Part, Recognised, Rendered, joined
from crewlabel.items.conversation import PROMPTS, as_content, parts_of, prompts_in
from crewlabel.items.text import Text

_STEMS = ("", "response_", "conversation_", "messages_", "answer_", "reply_", "output_", "completion_")
SIDE_COLUMNS = [(f"{stem}a", f"{stem}b") for stem in (*_STEMS, "image_", "photo_")]
_AUTHORS = {"a_from": ("a_from", "model_a"), "b_from": ("b_from", "model_b")}


class Pair(Text):
    """The content is a JSON object of `prompt`, `a` and `b`. Either all three are texts, or all are messages."""

    name = "pair"
    columns = (*PROMPTS, *(name for both in SIDE_COLUMNS for name in both))
    chunk_size = 128
    has_sides = is_trainable = True
    usual_classes = ("a", "tie", "b")
    secret_columns = tuple(_AUTHORS)

    def in_table(self, table: Table, *, has_texts: bool) -> Recognised | None:
        if has_texts or not (places := side_columns(table)):
            return None
        prompts, used = prompts_in(table)
        sides = [table.cells(at) for at in places]
        if not used and all(is_number(cell) for cells in sides for cell in cells if cell):
            return None  # they are features
        contents = [_content(*row) if any(row) else "" for row in zip(prompts, *sides, strict=True)]
        return Recognised(contents, {*used, *places}, author_columns(table))

    def cells(self, content: str) -> dict[str, str]:
        return {name: own if isinstance(own, str) else (own and as_content(own)) or "" for name, own in _read(content)}

    def text(self, content: str) -> str:
        return joined(list(_parts(content)))

    def with_columns(self, content: str, columns: str) -> tuple[str, str]:
        pair = {name: _as_text(own) for name, own in _read(content)}
        return self.name, as_content(pair | {"prompt": "\n\n".join(filter(None, [columns, pair["prompt"]]))})

    def encoder_input(self, content: str, encoder: Encoder) -> Sides:
        prompt, a, b = (_as_text(own) for _, own in _read(content))
        return Sides(a, b, (len(a), a), (len(b), b), prompt)

    def swapped(self, content: str) -> str:
        pair = json.loads(content)
        return as_content(pair | {"a": pair["b"], "b": pair["a"]})

    def longer_side(self, content: str) -> int:
        _, a, b = (len(_as_text(own)) for _, own in _read(content))
        return (a > b) - (a < b)

    def is_chat(self, content: str) -> bool:
        return not isinstance(json.loads(content)["a"], str)

    def training_record(self, content: str, preferred: int, *, as_chat: bool) -> dict[str, Any]:
        prompt, *sides = (own for _, own in _read(content))
        if as_chat:
            prompt, sides = as_messages(prompt, "user"), list(map(_as_reply, sides))
        chosen, rejected = sides[::preferred]
        return {"prompt": prompt, "chosen": chosen, "rejected": rejected}

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        parts = list(_parts(content))
        return Rendered(joined(parts), parts=parts)


def side_columns(table: Table) -> list[int]:
    """Return the positions of a table's columns for side a and side b, or nothing if it lacks one."""
    for names in SIDE_COLUMNS:
        if len(places := [at for name in names if (at := table.position([name])) is not None]) == 2:
            return places
    return []


def author_columns(table: Table) -> dict[int, str]:
    """Return the usual name of each column that says who wrote a side, by its position."""
    return {at: name for name, known in _AUTHORS.items() if (at := table.position(known)) is not None}


def _read(content: str) -> list[tuple[str, Any]]:
    pair = json.loads(content)
    return [(name, pair[name]) for name in ("prompt", "a", "b")]


def _content(prompt: str | list[Message], *cells: str) -> str:
    """Return a pair's content. The messages with which both sides begin become part of the prompt."""
    first, second = map(text_or_messages, cells)
    if all(isinstance(own, str) for own in (prompt, first, second)):
        return as_content({"prompt": prompt, "a": first, "b": second})
    a, b = _as_reply(first), _as_reply(second)
    shared = next((at for at, both in enumerate(zip(a[:-1], b[:-1], strict=False)) if both[0] != both[1]), None)
    shared = min(len(a), len(b)) - 1 if shared is None else shared
    # Tables often have the prompt in a column, and again at the start of each side.
    opening = [message for message in as_messages(prompt, "user") if message not in a[:shared]]
    return as_content({"prompt": [*opening, *a[:shared]], "a": a[shared:], "b": b[shared:]})


def _as_reply(given: str | list[Message]) -> list[Message]:
    return [{"role": "assistant", "content": given}] if isinstance(given, str) else given


def _as_text(given: str | list[Message]) -> str:
    return given if isinstance(given, str) else "\n\n".join(str(part.body) for part in parts_of(given))


def _parts(content: str) -> Iterator[Part]:
    """Yield the prompt, and then the sides turn by turn. A later turn of the user's that both have is shown once."""
    prompt, a, b = (own for _, own in _read(content))
    if isinstance(prompt, str):
        yield from [Part("Prompt", prompt, "user")] if prompt else []
        heading = "Reply" if prompt else "Text"
        yield from (Part(heading, a, side="A"), Part(heading, b, side="B"))
        return
    yield from parts_of(prompt)
    turns = ([list(own) for _, own in groupby(side, lambda each: each["role"] == "user")] for side in (a, b))
    for first, second in zip_longest(*turns, fillvalue=[]):
        if first == second and first[0]["role"] == "user":
            yield from parts_of(first)
        else:
            yield from (*parts_of(first, "A"), *parts_of(second, "B"))
