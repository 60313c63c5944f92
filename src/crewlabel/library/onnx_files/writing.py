"""Writing a model as one ONNX file, with its tokenizers and its card beside it."""

import json
import math
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from crewlabel.encoders import BUILT_IN, EncoderSpec
from crewlabel.encoders.composing import Composition, Value
from crewlabel.errors import InputError
from crewlabel.formats.files import replacing
from crewlabel.formats.tables.table import cell_text
from crewlabel.items.encoding import open_encoder
from crewlabel.library.model_base import ModelBase, condition_of, kind_of
from crewlabel.library.model_card import card_of
from crewlabel.library.onnx_files.classifiers import Classifiers
from crewlabel.library.promises import USUAL_ACCURACIES

_LARGEST = 2**31 - 2**24  # bytes of arrays; ONNX's limit for the whole file is 2 GB


def write_onnx(model: ModelBase, path: Path) -> list[str]:
    """Write the files, whose names all start as that of `path`. Return a warning if the encoders had to be left out."""
    graph = Composition()
    features, warnings = _encoded(graph, model.spec) if model.spec else None, []
    if features is None:
        graph = Composition()
        features = graph.input("features", np.float32, ["items", model.n_features_in_])
        warnings += [_without_encoder(model.spec)] if model.spec else []
    metadata = _add_questions(model, features)
    if graph.size() > _LARGEST:
        raise InputError("This model is larger than the 2 GB that an ONNX file can hold. Export it as .npz.")
    card = card_of(model) + _use(graph, path.stem, warnings)
    beside = {f"{name}.json": json.dumps(own, ensure_ascii=False) for name, own in graph.tokenizers.items()}
    with ExitStack() as stack:  # so that no file is replaced unless all could be written
        stack.enter_context(replacing(path)).write(graph.serialize(metadata))
        for ending, text in (beside | {"card.md": card}).items():
            stack.enter_context(replacing(path.with_suffix(f".{ending}"))).write(text.encode())
    return warnings


def _encoded(graph: Composition, spec: EncoderSpec) -> Value | None:
    """Add the encoders, and return the features. Return None if one of them cannot be part of a graph."""
    if spec.paired or any(part.name not in BUILT_IN for part in spec.parts):
        return None
    found = []
    for part in spec.parts:
        if (vectors := open_encoder(part, 1).in_graph(graph)) is None:
            return None
        found.append(vectors.reshape(-1, part.width).unit())
    return graph.concatenate(found, 1) / math.sqrt(len(found))


def _without_encoder(spec: EncoderSpec) -> str:
    cause = "the encoding of pairs" if spec.paired else f"the encoder {spec.name} in this revision"
    other = "" if spec.paired else " For a file that takes the items themselves, change the encoder to auto."
    return f"An ONNX file cannot hold {cause}, so it takes features, as `Model.features_of` gives them.{other}"


def _add_questions(model: ModelBase, features: Value) -> dict[str, str]:
    """Add the outputs of each question, and return the metadata."""
    graph, classifiers, chosen = features.graph, Classifiers(features), dict[str, Value]()
    metadata = {"questions": json.dumps(model.questions, ensure_ascii=False)}
    if model.columns:
        metadata["columns"] = json.dumps(list(map(cell_text, model.columns)), ensure_ascii=False)
    for own in model.parts:
        kind, names = kind_of(own), list(map(cell_text, own.classes))
        chances = classifiers.probabilities(own._classifier).cut(0, len(names), 1)
        if own.only_if and (earlier := own.only_if["question"]) in chosen:
            mask = _given_earlier(own, chances, model.part(earlier), chosen[earlier])
        else:
            mask = kind.likeliest_in_graph(chances)
        chosen[own.question], prefix = mask, f"{own.question}/" if len(model.parts) > 1 else ""
        answers, shape = kind.answers_in_graph(mask, names)
        graph.output(f"{prefix}label", answers, ["items", *shape])
        graph.output(f"{prefix}confidence", kind.confidence_in_graph(mask, chances), ["items"])
        graph.output(f"{prefix}probabilities", chances, ["items", len(names)])
        least = {str(accuracy): own.promise(accuracy).threshold for accuracy in USUAL_ACCURACIES}
        metadata[f"{prefix}classes"] = json.dumps(names, ensure_ascii=False)
        metadata[f"{prefix}thresholds"] = json.dumps({name: each for name, each in least.items() if each < math.inf})
    return metadata


def _given_earlier(model: ModelBase, chances: Value, earlier: ModelBase, chosen_earlier: Value) -> Value:
    """Return the likeliest classes that agree with those of the question after which this one is asked."""
    meeting, otherwise = condition_of(model, earlier)
    is_asked = (chosen_earlier * np.isin(np.arange(len(earlier.classes)), meeting)).reduce("Sum", 1, keep=True) > 0
    if_not_asked = np.isin(np.arange(len(model.classes)), otherwise)
    if otherwise:
        chances *= ~if_not_asked
        chances /= chances.reduce("Sum", 1, keep=True)
    return is_asked.choose(kind_of(model).likeliest_in_graph(chances), if_not_asked)


def _use(graph: Composition, stem: str, warnings: list[str]) -> str:
    """Return the card's section on the ONNX file."""
    taken = {
        "features": "a row of features for each item, as float32",
        "photos": "a list of upright RGB photos, each an array of uint8",
        "sounds": "a list of sounds, each an array of float32 with 16,000 samples a second",
        "videos": "a list of videos, each an array of uint8 with eight RGB frames that are spread evenly over it",
    } | {name: f"each text's ids from `{stem}.{name}.json`" for name in graph.tokenizers}
    lines = [
        *(f"The input `{name}` takes {taken[name]}." for name in graph.inputs),
        *warnings,
        "The outputs are the label, its confidence and the probabilities, for each question in turn.",
        "The metadata has the classes, and the least confidence for each accuracy that can be promised.",
    ]
    return "\n## The ONNX file\n\n" + "".join(f"- {line}\n" for line in lines)
