"""Reading a language model's reply. Whatever it says, the outcome is scores for the classes, or no answer."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crewlabel.formats.storable import storable
from crewlabel.formats.votes.spelling import class_key
from crewlabel.machines import USUAL_CONFIDENCE
from crewlabel.machines.prompts import REASON, Asked, Prompt
from crewlabel.models.arrays import Floats

_LONGEST_REASON = 4000  # characters


class Token(NamedTuple):
    """One token of a reply, and the log probabilities of the likeliest tokens in its place, itself included."""

    text: bytes
    candidates: dict[bytes, float]


def scores_in(prompt: Prompt, content: str, tokens: Sequence[Token]) -> list[Floats | None]:
    """Return each question's scores, or None where the reply has no answer to it that names only its classes."""
    answers = _object_in(content)
    return [
        _scores(asked, key, answers.get(key), tokens) for key, asked in zip(prompt.keys, prompt.questions, strict=True)
    ]


def reason_in(content: str) -> str:
    """Return the reason that a reply gives, in characters that can be stored. It is empty if there is none."""
    reason = _object_in(content).get(REASON)
    lines = reason[:_LONGEST_REASON].splitlines() if isinstance(reason, str) else []
    return storable("\n".join(lines)).strip()


def _object_in(content: str) -> dict[str, object]:
    """Return a reply's fields. A server that takes no schema may put thinking, words or a code fence around them."""
    for text in (content, content.rpartition("</think>")[2]):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(text[text.index("{") : text.rindex("}") + 1]))
    return {}


def _scores(asked: Asked, key: str, answer: object, tokens: Sequence[Token]) -> Floats | None:
    """Return an answer's scores. Only where it is one of several strings do its tokens give each one's chance."""
    known = {class_key(option): number for number, option in enumerate(asked.options)}
    names = asked.kind.classes_in(answer)
    if names is None or not all(class_key(name) in known for name in names):
        return None
    numbers = [known[class_key(name)] for name in names]
    if "enum" in asked.schema and (chances := _chances(asked.options, numbers[0], key, tokens)) is not None:
        return chances
    return asked.kind.scores_of(numbers, USUAL_CONFIDENCE, len(asked.classes))


def _chances(options: Sequence[str], given: int, key: str, tokens: Sequence[Token]) -> Floats | None:
    """Return the options' probabilities from the tokens that spell the answer, or None if they cannot be followed.

    At each token, the options that are still possible share what is left by the candidates that go on to spell them.
    """
    whole = b"".join(token.text for token in tokens)
    if not (fields := list(re.finditer(rb'"%b"\s*:\s*"' % key.encode(), whole))):
        return None
    field = fields[-1]  # a model that reasons first may draft other answers
    spellings = [whole[: field.end()] + option.encode() + b'"' for option in options]
    if not whole.startswith(spellings[given]):
        return None
    chances, possible, left, written = np.zeros(len(options)), np.ones(len(options), dtype=bool), 1.0, b""

    def fitting(text: bytes) -> Floats:
        return np.where(possible, [own.startswith(text) or text.startswith(own) for own in spellings], 0.0)

    for token in tokens:
        if len(written + token.text) > field.end():
            fits = {text: fitting(written + text) for text in token.candidates if len(written + text) > field.end()}
            weights = {text: np.exp(max(token.candidates[text], -50)) for text in fits if fits[text].any()}
            total = sum(weights.values())
            for text in weights.keys() - {token.text}:
                chances += left * weights[text] / total * fits[text] / fits[text].sum()
            left *= weights[token.text] / total
            possible = fits[token.text] > 0
            if possible.sum() == 1:
                break
        written += token.text
    return np.asarray(chances + left * possible / possible.sum())
