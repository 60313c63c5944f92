"""Encoding a pair from the vectors of its sides."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from crewlabel.encoders.interface import Encoder, EncoderSpec
from crewlabel.models.arrays import Floats
from crewlabel.models.orientation import MARKS

_MEASURES = 4  # columns beside the mark and the sides' vectors
_MEASURE_WEIGHT = 0.5  # at which together they spread about as far as those vectors do


class Sides(NamedTuple):
    """What an encoder takes for each side. The ranks start with a length, and order any two sides that differ."""

    a: Any
    b: Any
    rank_of_a: tuple[int, Any]
    rank_of_b: tuple[int, Any]
    prompt: str = ""


def for_pairs(spec: EncoderSpec) -> EncoderSpec:
    """Return the spec of a single encoder that is used on both sides of pairs."""
    return replace(spec, width=1 + _MEASURES + 2 * spec.width, paired=True)


def encode_pairs(encoder: Encoder, pairs: Sequence[Sides]) -> Floats:
    """Return a row of unit length for each pair, in the order that `models/orientation.py` explains.

    It has the sides' mean and half their difference, how much longer the first is, how alike they are, and how close
    each is to the prompt.
    """
    signs = [(own.rank_of_a > own.rank_of_b) - (own.rank_of_a < own.rank_of_b) for own in pairs]
    ordered = [(own.a, own.b)[:: sign or 1] for own, sign in zip(pairs, signs, strict=True)]
    first, second = (encoder.encode([both[place] for both in ordered]) for place in (0, 1))
    prompts, has_prompt = np.zeros_like(first), np.array([bool(own.prompt) for own in pairs], dtype=bool)
    prompts[has_prompt] = encoder.encode([own.prompt for own in pairs if own.prompt])
    excess = np.tanh([abs(np.log1p(own.rank_of_a[0]) - np.log1p(own.rank_of_b[0])) for own in pairs])
    cosines = [np.einsum("ij,ij->i", *both) for both in ((first, second), (prompts, first), (prompts, second))]
    rows = np.hstack(
        [_MEASURE_WEIGHT * np.column_stack([excess, *cosines]), (first + second) / 2, (first - second) / 2]
    )
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return np.column_stack([[MARKS[sign] for sign in signs], rows]).astype(np.float32)
