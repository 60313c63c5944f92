"""Adding, continuing and removing a project's machines."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from crewlabel.engine.question import Question
from crewlabel.errors import InputError, NotFound, listing
from crewlabel.items import ITEM_KINDS, plural_names
from crewlabel.machines import MachineKind
from crewlabel.machines.endpoints import endpoint_named
from crewlabel.machines.zero_shot import DEFAULT_NAME, TEXT_ENCODERS, encoder_options, encoders_for
from crewlabel.project.encoding.choosing import suited_encoder
from crewlabel.project.folder.storage import ProjectStorage, Setup
from crewlabel.project.machines.instructions import checked_instructions, instructions_of, version_of
from crewlabel.project.settings.declarations import LARGEST
from crewlabel.project.settings.names import checked_name
from crewlabel.store import askings, items, machines, project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine
from crewlabel.strategies import make_strategy

TRIAL = 20  # items
MOST_MACHINES = 20
_LONGEST_DESCRIPTION = 2000
_TEXTS_LOOKED_AT = 2000  # to tell their language

Again = Literal["unanswered", "outdated"]


@dataclass(frozen=True)
class MachinePlan:
    """The owner's choices for a machine that makes its own predictions.

    `descriptions` are by class. `prices` are those of a million tokens in and out. A language model may get its own
    `instructions`, give `reasons`, think with some `effort`, and write up to `max_tokens` in a reply.
    """

    zero_shot: bool = False
    llm: str | None = None
    endpoint: str | None = None
    limit: int | None = None
    prices: Sequence[float] | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    instructions: str | None = None
    reasons: bool | None = None
    effort: str | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.zero_shot == bool(self.llm) or bool(self.llm) != bool(self.endpoint):
            raise InputError("A machine needs exactly one source.", code="which_machine")
        if self.zero_shot and (self.limit is not None or self.prices):
            raise InputError("Only a language model has a limit and prices. Leave them out.")
        if self.prices is not None and (len(self.prices) != 2 or not all(0 <= each < math.inf for each in self.prices)):
            raise InputError("The prices are two numbers of 0 or more: for a million tokens in, and a million out.")
        _check_limit(self.limit)
        if self.zero_shot and self.manner:
            raise InputError(f"Only a language model takes {listing(self.manner)}. Leave that out.")
        if self.effort and not re.fullmatch("[a-z]{1,20}", self.effort):
            raise InputError(f"The effort is a word such as low, medium or high, but it is {self.effort[:40]!r}.")
        if self.max_tokens is not None and not 1 <= self.max_tokens <= LARGEST:
            raise InputError(f"A reply may have from 1 to {LARGEST:,} tokens, and not {self.max_tokens}.")

    @property
    def manner(self) -> dict[str, Any]:
        """Those of the choices on how a language model is asked that the owner has made."""
        text = self.instructions and checked_instructions(self.instructions)
        chosen = {"instructions": text, "reasons": self.reasons, "effort": self.effort, "max_tokens": self.max_tokens}
        return {name: value for name, value in chosen.items() if value is not None}


def add_machine(project: ProjectStorage, name: str, plan: MachinePlan) -> list[str]:
    """Add a machine that goes by the class names or asks a language model, and return what the owner must know.

    A machine that has this name already goes on with its answers, and keeps whatever the plan leaves out.
    """
    with project.database.writing(slow=True) as tx:
        project_row.read(tx, lock=True)
        asked = questions.read(tx)
        known = machines.named(tx, checked_name(name, "machine"))
        if known and known.removed and not known.calls:  # nothing of it is left
            askings.forget(tx, known.id)
            known = None
        options: dict[str, Any] = {"descriptions": _described(asked, plan.descriptions, known)}
        if plan.zero_shot:
            register(tx, project.setup, name, MachineKind.ZERO_SHOT, options | _zero_shot_options(tx, project.setup))
            left_out = [question.name for question in asked if not question.kind.takes_zero_shot]
            return [f"Class names cannot answer {listing(left_out)}."] if left_out else []
        if not items.first_kind(tx).suits_language_models:
            unsuited = plural_names(kind for kind in ITEM_KINDS.values() if not kind.suits_language_models)
            raise InputError(f"A language model cannot be asked about {unsuited}. Give predictions.")
        endpoint = endpoint_named(plan.endpoint or "")
        kept = np.setdiff1d(np.arange(items.count(tx)), items.removed(tx))
        trial = np.random.default_rng(project.setup.seed).choice(kept, min(TRIAL, len(kept)), replace=False).tolist()
        model = checked_name(plan.llm or "", "model")
        options |= {"model": model, "endpoint": endpoint.name, "prices": plan.prices, "trial": trial} | plan.manner
        limit, warnings = TRIAL, [f"Items, instructions and examples are sent to {endpoint.host}."]
        if known and known.options.get("model") == model:
            _check_unchanged(known, plan)
            askings.name_version(tx, known.id, version_of(instructions_of(tx, known)))
            options = _renewed(known, options)
            # The limit from before a removal does not come back: adding agrees to a trial, and no more.
            limit = max(TRIAL, known.calls) if known.removed else known.call_limit
            if not known.removed:
                warnings.insert(0, f"{known.name!r} is there already, and goes on up to its limit of {limit:,} items.")
        else:
            # A reason costs little beside a pair's two long prompts, but much beside a short text.
            options.setdefault("reasons", any(question.compares for question in asked))
        number = register(tx, project.setup, name, MachineKind.LLM, options)
        machines.change(tx, number, call_limit=limit if plan.limit is None else plan.limit)
        return warnings


def _check_unchanged(known: Machine, plan: MachinePlan) -> None:
    """Refuse a plan that contradicts the language model at work under its name."""
    pairs = {
        "endpoint": (known.options["endpoint"], plan.endpoint),
        "limit": (known.call_limit, plan.limit),
        "prices": (known.options["prices"], plan.prices and list(plan.prices)),
    }
    differing = [f"the {what} {old!r}" for what, (old, new) in pairs.items() if None not in (old, new) and old != new]
    if differing and not known.removed:
        raise InputError(
            f"A machine is named {known.name!r} already, with {' and '.join(differing)}. Run it with a new limit, or "
            "choose another name. For another endpoint or other prices, remove it and add it again; its answers stay."
        )


def _renewed(known: Machine, options: dict[str, Any]) -> dict[str, Any]:
    """Return the options of a language model that is added again. New prices leave what it has spent as it is."""
    kept = {"trial": known.options["trial"], "prices": options["prices"] or known.options["prices"]}
    options = known.options | options | kept | {"cost_offset": 0}
    if known.cost is not None:
        options["cost_offset"] = known.cost - (replace(known, options=options).cost or 0)
    return options


def add_default_machine(tx: Transaction, setup: Setup) -> None:
    """Give a new project of texts the machine that goes by the class names, if its encoder and strategy allow."""
    can_match = setup.encoder and any(part.name in TEXT_ENCODERS for part in setup.encoder.parts)
    if can_match and zero_shot_kind(tx) and can_use_machines(setup):
        register(tx, setup, DEFAULT_NAME, MachineKind.ZERO_SHOT, {"descriptions": []} | _zero_shot_options(tx, setup))


def can_use_machines(setup: Setup) -> bool:
    """Return whether a project's strategy can use machines."""
    return make_strategy(setup.strategy, np.zeros((1, 1)), 2, setup.seed, **setup.options).uses_machines


def zero_shot_kind(tx: Transaction) -> str | None:
    """Return the kind of the project's items if class names can label them, or else None."""
    has_question = any(question.kind.takes_zero_shot for question in questions.read(tx))
    kind = items.first_kind(tx)
    return kind.name if has_question and encoders_for(kind) else None


def register(tx: Transaction, setup: Setup, name: str, kind: MachineKind, options: dict[str, Any]) -> int:
    """Add a machine, or renew the one of this name, and return its number. The caller holds the project row."""
    if not can_use_machines(setup):
        raise InputError(f"The strategy {setup.strategy!r} cannot use machines. Make a project with 'pooled'.")
    name = checked_name(name, "machine")
    known = machines.named(tx, name)
    if (known is None or known.removed) and len(machines.read_all(tx)) >= MOST_MACHINES:
        raise InputError(f"A project may have {MOST_MACHINES} machines at most. Remove one first.")
    project_row.advance(tx)
    if known is None:
        return machines.add(tx, name, kind, options)
    if (known.kind, known.options.get("model")) != (kind, options.get("model")):
        if not known.removed:
            raise InputError(f"Another machine is named {name!r} already. Choose another name, or remove that one.")
        if known.calls:
            raise InputError(f"The name {name!r} keeps the answers of {known.options['model']}. Choose another name.")
    machines.change(tx, known.id, kind=kind, options=options, removed=False, problem=None)
    return known.id


def continue_machine(project: ProjectStorage, name: str, limit: int | None, again: Again | None = None) -> None:
    """Let a machine go on after a problem. `limit` is the number of items to ask a language model about, in all.

    It is asked `again` about the items that got no answer, or got theirs under earlier instructions. A limit that
    allows no further item calls that off.
    """
    _check_limit(limit)
    with project.database.writing() as tx:
        project_row.advance(tx)
        machine = language_model_named(tx, name) if again else machine_named(tx, name)
        if machine.kind == MachineKind.LLM:
            endpoint_named(machine.options["endpoint"])
        elif limit is not None:
            raise InputError(f"Only a language model has a limit, and {machine.name!r} is none. Leave it out.")
        machines.change(tx, machine.id, problem=None, **({} if limit is None else {"call_limit": limit}))
        if limit is not None and limit <= machine.calls:
            askings.call_off(tx, machine.id)
        if again:
            outdated = askings.outdated(version_of(instructions_of(tx, machine)))
            askings.change(tx, machine.id, outdated if again == "outdated" else askings.FAILED, due=True)


def language_model_named(tx: Transaction, name: str) -> Machine:
    """Return the language model with this name, and refuse any other machine."""
    if (machine := machine_named(tx, name)).kind != MachineKind.LLM:
        raise InputError(f"This is only for a language model, and {machine.name!r} is none. Name one that is.")
    return machine


def machine_named(tx: Transaction, name: str) -> Machine:
    """Return the machine with this name, or raise NotFound."""
    by_name = {machine.name: machine for machine in machines.read_all(tx)}
    if name.strip() not in by_name:
        others = f"The machines are {listing(by_name)}." if by_name else "The project has none."
        raise NotFound(f"There is no machine {name!r}. {others}", code="unknown_machine", values=[name])
    return by_name[name.strip()]


def _check_limit(limit: int | None) -> None:
    if limit is not None and not 0 <= limit <= LARGEST:
        raise InputError(f"The limit is a number of items from 0 to {LARGEST:,}, but it is {limit}.")


def _zero_shot_options(tx: Transaction, setup: Setup) -> dict[str, str]:
    """Return the encoder that is to match class names: the project's own if it can, or else one that suits."""
    if not zero_shot_kind(tx):
        kinds = plural_names(filter(encoders_for, ITEM_KINDS.values()))
        raise InputError(f"Class names can answer only questions that take one class, on {kinds}. Give predictions.")
    able, parts = encoders_for(items.first_kind(tx)), setup.encoder.parts if setup.encoder else ()
    own = min(parts, key=lambda part: part.name not in able, default=None)
    name = own.name if own and own.name in able else suited_encoder(items.even_sample(tx, _TEXTS_LOOKED_AT))
    return encoder_options(name if name in able else able[0], own.precision if own else None)


def _described(
    asked: Sequence[Question], descriptions: Mapping[str, str], known: Machine | None
) -> list[tuple[int, int, str]]:
    """Return the descriptions as they are stored. One applies to the class of its name in every question.

    The classes that are not named keep the descriptions of the `known` machine.
    """
    classes = [name for question in asked for name in question.classes]
    if unknown := [name for name in descriptions if name not in classes]:
        raise InputError(
            f"There is no class {listing(unknown)} to describe. The classes are {listing(classes, 20)}.",
            code="unknown_label",
            values=unknown,
        )
    texts = {name: " ".join(text.split()) for name, text in descriptions.items()}
    if faulty := [name for name, text in texts.items() if len(text) > _LONGEST_DESCRIPTION or not text.isprintable()]:
        raise InputError(
            f"Describe {listing(faulty)} in ordinary text, of {_LONGEST_DESCRIPTION:,} characters at most."
        )
    by_id = {(question, id_): text for question, id_, text in (known.options["descriptions"] if known else ())}
    by_id |= {(each.id, each.ids[name]): texts[name] for each in asked for name in each.classes if name in texts}
    return [(*ids, text) for ids, text in by_id.items() if text]
