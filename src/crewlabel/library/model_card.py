"""A model's card: what it was trained on, how well it does, and its limits, as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from crewlabel.errors import counted
from crewlabel.library.model_base import ModelBase
from crewlabel.library.promises import USUAL_ACCURACIES

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!:@]|\b_+|_+\b")
_LIMITS = (
    "The figures hold for new items that are like the pool's. Nothing is promised for any others.",
    "An item of a class that it does not know still gets one of the known ones, at times with a high confidence.",
    "Right means what {truth} would answer. A promise is about all answered items together, not about each class.",
    "Its files hold features of some of the pool's items, from which their content can be guessed in part.",
)


def card_of(model: ModelBase) -> str:
    """Return the card. It has no item's text and no labeler's name."""
    facts = model.parts[0].facts
    blocks = [f"# Classifier of {_plain(facts['project'])}" if "project" in facts else "# Classifier"]
    blocks += ["## Training", _table(["Fact", "Value"], _training(model))]
    for part in model.parts:
        blocks += _question(part)
    truth = "most labelers" if facts.get("truth") == "crowd" else "the owner"
    blocks += ["## Limits", "\n".join(f"- {line.format(truth=truth)}" for line in _LIMITS)]
    return "\n\n".join(blocks) + "\n"


def _training(model: ModelBase) -> Iterator[tuple[str, str]]:
    if facts := model.parts[0].facts:
        yield "Date", facts["time"][:10]
        yield "Items in the pool", f"{facts['items']:,}"
        yield "Votes", f"{facts['votes']:,}, by {counted(facts['labelers'], 'labeler')}"
        yield "Machines", _names(facts["machines"]) or "none"
        yield "Strategy", facts["strategy"]
    encoders = [f"{_plain(own.name)} in {own.precision}" for own in (model.spec.parts if model.spec else ())]
    yield "Encoders", ", ".join(encoders) or "none; it takes features"
    yield "Features", f"{model.n_features_in_:,}"
    if model.shown_columns:
        yield "Columns that it reads above a text", _names(model.shown_columns)


def _question(model: ModelBase) -> Iterator[str]:
    facts, answers = model.facts, model.held_out
    yield f"## Question {_plain(model.question)}"
    if model.only_if:
        yield f"It is asked only if {_plain(model.only_if['question'])} is one of: {_names(model.only_if['classes'])}."
    measured = f"{_interval(*model.accuracy)}, from {counted(len(answers), 'random answer')}" if model.accuracy else ""
    rows = [("Accuracy on new items, if it answers all", measured or "not measured, for lack of random answers")]
    if facts.get("pool_accuracy"):
        rows.append(
            ("Estimated accuracy of the pool's labels, which it learned from", _interval(*facts["pool_accuracy"]))
        )
    if "owner_answers" in facts:
        rows.append(("The owner's answers", f"{facts['owner_answers']:,}"))
    yield _table(["Measure", "Value"], rows)
    yield f"The interval on new items and each promise below hold with a probability of {100 * answers.level:g}%."
    yield _table(["Accuracy asked for", "Least confidence", "New items that it answers"], _promises(model))
    if counts := facts.get("class_counts"):
        yield _table(
            ["Class", "Items in the pool"], ((_plain(own), f"{counts.get(own, 0):,}") for own in model.classes)
        )
    else:
        yield f"Its classes are: {_names(model.classes)}."


def _promises(model: ModelBase) -> Iterator[tuple[str, str, str]]:
    has_hope = True  # which a lower accuracy can rule out even where the answers are too few for a higher one
    for accuracy in USUAL_ACCURACIES:
        threshold, coverage, more = model.promise(accuracy)
        has_hope &= more is not None
        if more == 0:
            yield f"{accuracy:.0%}", f"{threshold:.4f}", f"about {coverage:.0%}"
        else:
            remedy = f"it needs about {more:,} more random answers" if has_hope else "it must get better first"
            yield f"{accuracy:.0%}", "", f"none; {remedy}"


def _interval(value: float, low: float, high: float) -> str:
    return f"{value:.1%} ({low:.1%} to {high:.1%})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _names(names: Iterable[object]) -> str:
    return ", ".join(map(_plain, names))


def _plain(name: object) -> str:
    """Return a user's name for something such that Markdown shows it as it is."""
    return _MARKUP.sub(lambda found: "".join(f"\\{sign}" for sign in found[0]), " ".join(str(name).split()))
