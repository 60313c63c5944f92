"""Scoring items by how close their vectors are to those of the classes' names."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np
from scipy.special import softmax

from crewlabel.encoders import EncoderSpec, load_encoder
from crewlabel.encoders.interface import TextEncoder
from crewlabel.models.arrays import Floats

ENCODER_FOR = {"text": "minilm", "photo": "siglip2"}  # by kind of item


class _Wording(NamedTuple):
    template: str
    sharpness: float  # the factor on cosines with which the encoder was trained


_WORDINGS = {"minilm": _Wording("{}", 20.0), "siglip2": _Wording("a photo of {}.", 112.7)}


def spec_of(encoder: str, precision: str) -> EncoderSpec:
    """Return the spec of one of the encoders in `ENCODER_FOR`, without loading it."""
    from crewlabel.encoders import minilm, siglip

    module = minilm if encoder == "minilm" else siglip
    return EncoderSpec(encoder, precision, module.REVISION, module.WIDTH)


def class_vectors(spec: EncoderSpec, classes: Sequence[str], descriptions: Mapping[str, str]) -> Floats:
    """Return a vector of unit length for each class: that of its name, or the mean of that and its description's."""
    names = [re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name) for name in classes]
    texts = [*names, *(descriptions.get(name) or plain for name, plain in zip(classes, names, strict=True))]
    vectors = _encoded(spec, tuple(map(_WORDINGS[spec.name].template.format, texts)))
    both = vectors[: len(classes)] + vectors[len(classes) :]
    return np.asarray(both / np.linalg.norm(both, axis=1, keepdims=True))


def chances_of(spec: EncoderSpec, items: Floats, classes: Floats) -> Floats:
    """Return the probabilities, (items, classes), from the vectors of both."""
    return np.asarray(softmax(_WORDINGS[spec.name].sharpness * (items @ classes.T), axis=1))


@lru_cache(16)
def _encoded(spec: EncoderSpec, texts: tuple[str, ...]) -> Floats:
    if spec.name == "siglip2":
        from crewlabel.encoders.siglip import encode_captions

        return encode_captions(texts)
    return cast(TextEncoder, load_encoder(spec.name, spec.precision, spec.revision, threads=1)).encode(texts)
