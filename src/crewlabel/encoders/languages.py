"""Telling whether a pile of texts is English, by how many of its words the English encoder knows."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from crewlabel.encoders.minilm import vocabulary

_SAMPLE = 2000  # texts that are looked at
_CHARACTERS = 1000  # of each text
_FEWEST_WORDS = 8  # to judge by; shorter texts are judged together
_MOST_UNKNOWN = 0.4  # of an English passage's letters, in names and rare words
_MOST_FOREIGN = 0.1  # of an English pile's passages
_RUN = 20  # passages in a row, of which most are foreign where texts in another language were added


def text_encoder_for(texts: Sequence[str]) -> str:
    """Return the name of the encoder that suits these texts."""
    foreign = _foreign_passages(texts[row] for row in np.random.default_rng(0).permutation(len(texts))[:_SAMPLE])
    return "multilingual" if sum(foreign) > _MOST_FOREIGN * len(foreign) else "minilm"


def has_foreign_run(texts: Sequence[str]) -> bool:
    """Return whether some stretch of these texts is mostly not English, however small a share of them it is."""
    foreign = _foreign_passages(texts)
    return any(2 * sum(foreign[start : start + _RUN]) > _RUN for start in range(len(foreign)))


def _foreign_passages(texts: Iterable[str]) -> list[bool]:
    """Return for each passage whether it is foreign. A passage is a text, or a few short ones in a row."""
    known = vocabulary()
    foreign, passage = [], []
    for text in texts:
        # Addresses and handles belong to no language.
        plain = re.sub(r"\S*[/@#]\S*", " ", text[:_CHARACTERS].lower())
        passage += re.findall(r"[^\W\d_]+", plain)
        # Chinese, Japanese and Thai have no spaces, so there a few "words" are a whole sentence.
        if len(passage) >= _FEWEST_WORDS or not "".join(passage).isascii():
            foreign.append(_is_foreign(passage, known))
            passage = []
    return foreign


def _is_foreign(words: list[str], known: frozenset[str]) -> bool:
    unknown = [word for word in words if not (word.isascii() and word in known)]
    return sum(map(len, unknown)) > _MOST_UNKNOWN * sum(map(len, words))
