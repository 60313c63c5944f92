"""Scoring items by how close their vectors are to those of the classes' names."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from crewlabel.encoders import ENCODERS, EncoderSpec, load_encoder
from crewlabel.encoders.precisions import default_precision
from crewlabel.items import ItemKind
from crewlabel.models.arrays import Floats

TEXT_ENCODERS = ("minilm", "multilingual", "multilingual-large")  # in which class names are close to their texts
PHOTO_ENCODER = "siglip2"
DEFAULT_NAME = "class names"  # of the machine that a new project of texts has

# Words that describe no item. They show how far an encoder's scores vary in a pool when a name means nothing.
_FUNCTION_WORDS = (
    *("about", "after", "although", "because", "either", "else", "hence", "however", "instead", "maybe", "meanwhile"),
    *("often", "perhaps", "quite", "rather", "since", "such", "then", "thus", "unless", "until", "whereas", "which"),
    "while",
)
_LEAST_MARGIN = 1.75  # times that of the function words, whose scores then vary a third as much
_LEAST_STEADY = 0.5  # the share of the answers, beyond chance, that must not rest on the names' mean scores


class _Wording(NamedTuple):
    template: str
    sharpness: float  # the factor on cosines with which the encoder was trained


_WORDINGS = {
    **dict.fromkeys((*TEXT_ENCODERS, "mpnet"), _Wording("{}", 20.0)),
    **dict.fromkeys(("e5", "e5-base"), _Wording("{}", 100.0)),
    PHOTO_ENCODER: _Wording("a photo of {}.", 112.7),
}


def encoders_for(kind: ItemKind) -> list[str]:
    """Return the names of the encoders that can match class names with this kind of item."""
    able = () if kind.has_sides else (*TEXT_ENCODERS, PHOTO_ENCODER)
    return [name for name in able if ENCODERS[name] == kind.encoded_as]


def can_score(encoder: str) -> bool:
    """Return whether this encoder's scores for class names are worth adding. `tell_apart` may not hold for it."""
    return encoder in _WORDINGS


def encoder_options(encoder: str, precision: str | None) -> dict[str, str]:
    """Return what a new machine records of an encoder that can match class names, without loading it."""
    from crewlabel.encoders import siglip, text_models

    model, precision = text_models.CHECKPOINTS.get(encoder), precision or default_precision(encoder)
    revision = model.newest_revision if model else siglip.newest_revision(precision)
    return {"encoder": encoder, "precision": precision, "revision": revision}


def spec_of(options: Mapping[str, str]) -> EncoderSpec:
    """Return the spec of the encoder that a machine recorded. One that recorded no revision has the first."""
    from crewlabel.encoders import minilm, siglip, text_models

    name, model = options["encoder"], text_models.CHECKPOINTS.get(options["encoder"])
    first, width = (model.revision, model.width) if model else (siglip.REVISION, siglip.WIDTH)
    revision = options.get("revision", minilm.REVISION if name == "minilm" else first)
    return EncoderSpec(name, options["precision"], revision, width)


def class_vectors(spec: EncoderSpec, classes: Sequence[str], descriptions: Mapping[str, str]) -> Floats:
    """Return a vector of unit length for each class: that of its name, or the mean of that and its description's."""
    names = [re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name) for name in classes]
    texts = [*names, *(descriptions.get(name) or plain for name, plain in zip(classes, names, strict=True))]
    vectors = _encoded(spec, tuple(map(_WORDINGS[spec.name].template.format, texts)))
    both = vectors[: len(classes)] + vectors[len(classes) :]
    return np.asarray(both / np.linalg.norm(both, axis=1, keepdims=True))


def chances_of(specs: Sequence[EncoderSpec], items: Sequence[Floats], classes: Sequence[Floats]) -> Floats:
    """Return the probabilities, (items, classes), from the mean logits of encoders with these vectors of both."""
    by_encoder = zip(specs, items, classes, strict=True)
    # In single precision, an item's rounding would depend on the number of items, and each addition would change it.
    logits = [_WORDINGS[spec.name].sharpness * (own @ names.T.astype(np.float64)) for spec, own, names in by_encoder]
    return np.asarray(softmax(np.mean(logits, axis=0), axis=1), dtype=np.float32)


def function_word_vectors(spec: EncoderSpec) -> Floats:
    """Return the vectors of the words that `tell_apart` compares names with."""
    return class_vectors(spec, _FUNCTION_WORDS, {})


def tell_apart(spec: EncoderSpec, items: Floats, classes: Floats) -> bool:
    """Return whether the classes' names tell these items apart, from the vectors of both.

    Any names give each item a winner, often a clear one. It means something only if it leads by far more than it would
    among function words, and if it does not win just by being closer than the others to the whole pool.
    """
    if min(len(items), len(classes)) < 2:
        return False
    scores, by_chance = items @ classes.T, 1 / len(classes)
    steady = (scores.argmax(axis=1) == (scores - scores.mean(axis=0)).argmax(axis=1)).mean()
    is_clear = _winning_margin(scores) > _LEAST_MARGIN * _winning_margin(items @ function_word_vectors(spec).T)
    return bool(is_clear and steady - by_chance >= _LEAST_STEADY * (1 - by_chance))


def _winning_margin(scores: Floats) -> float:
    """Return by how much an item's best name leads its mean one, scaled so that noise gives its deviation."""
    centred, n_names = scores - scores.mean(axis=0), scores.shape[1]
    by_noise = ndtri((n_names - 0.375) / (n_names + 0.25))  # Blom's expected maximum of that many normal draws
    return float((centred.max(axis=1) - centred.mean(axis=1)).mean() / by_noise)


@lru_cache(16)
def _encoded(spec: EncoderSpec, texts: tuple[str, ...]) -> Floats:
    if spec.name == PHOTO_ENCODER:
        from crewlabel.encoders.siglip import encode_captions

        return encode_captions(texts)
    return load_encoder(spec.name, spec.precision, spec.revision, threads=1).encode(texts)
