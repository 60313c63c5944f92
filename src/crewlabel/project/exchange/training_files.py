"""Conversations and pairs with their labels, as TRL's trainers read them."""

import json
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Question
from crewlabel.errors import InputError, counted, listing
from crewlabel.items import ITEM_KINDS
from crewlabel.questions.sides import sides_of
from crewlabel.store.items import Item

_TRL_COLUMNS = (
    "item",
    "messages",
    "prompt",
    "chosen",
    "rejected",
    "completion",
    "text",
    "tools",
    "input_ids",
    "labels",
)


def deciding_question(asked: Sequence[Question]) -> Question:
    """Return the one of these questions about pairs that says which side is chosen: `label`, or the only one."""
    able = [own for own in asked if own.compares and own.kind.one_class_decides]
    able = [own for own in able if own.name == "label"] or able
    if not able:
        raise InputError(f"No question among {listing(own.name for own in asked)} chooses a side. Name one that does.")
    if able[1:]:
        names = [own.name for own in able]
        raise InputError(f"Each of {listing(names)} chooses a side.", code="ambiguous_question", questions=names)
    return able[0]


def write_records(
    found: Sequence[Labels], chunks: Iterable[tuple[slice, list[Item]]], file: BinaryIO, *, as_chat: bool
) -> tuple[int, list[str]]:
    """Write JSON Lines, and return how many, with warnings. `chunks` has the labels' items.

    A pair is written only if its label is a side. With `as_chat`, a pair of texts is written as messages too.
    """
    count, sides = 0, dict(zip(found[0].classes, sides_of(found[0].classes), strict=True))
    for part, stored in chunks:
        answers = [own.answers(part) for own in found]
        for row, item in enumerate(stored):
            kind = ITEM_KINDS[item.kind]
            preferred = sides.get(str(answers[0][row]), 0)
            record = {"item": item.name, **kind.training_record(item.content, preferred or 1, as_chat=as_chat)}
            if (kind.has_sides and not preferred) or all(own[row] is None for own in answers):
                continue
            if tools := (item.fields or {}).get("tools"):  # as JSON, which TRL reads too
                record["tools"] = tools
            for labels, own in zip(found, answers, strict=True):
                name = f"{labels.question}_label" if labels.question in _TRL_COLUMNS else labels.question
                sure = None if own[row] is None else float(labels.confidence[part.start + row])
                record |= {} if kind.has_sides else {name: own[row]}
                record["confidence" if len(found) == 1 else f"{name}_confidence"] = sure
            file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
            count += 1
    left_out = len(found[0].items) - count
    warnings = [f"Left out {counted(left_out, 'item')} without a label, or with no side chosen."] if left_out else []
    if any(sides.values()) and found[0].question != "label":
        warnings.append(f"The side that answers {found[0].question!r} is `chosen`. If that is the worse, swap the two.")
    return count, warnings
