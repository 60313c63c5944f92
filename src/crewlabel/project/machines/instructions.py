"""The instructions that a language model is given: its own, or else the project's."""

import hashlib

from crewlabel.errors import InputError
from crewlabel.formats.storable import UNSTORABLE
from crewlabel.store import project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine

_LONGEST = 20_000  # characters, as for the project's
_FOR_PAIRS = (
    "Choose the better side: the one that is more correct, and does more of what was asked. Length is no merit."
)


def instructions_of(tx: Transaction, machine: Machine) -> str:
    """Return the instructions that a language model has in use. Without any, it is asked for the better of a pair."""
    own = machine.options.get("instructions")
    given = project_row.read(tx).settings.get("instructions") if own is None else own
    return str(given or (_FOR_PAIRS if any(each.is_plain_choice_of_side for each in questions.read(tx)) else ""))


def version_of(instructions: str) -> str:
    """Return the digest by which an answer names the instructions that it was given under."""
    return hashlib.sha256(instructions.encode()).hexdigest()[:12]


def checked_instructions(text: str) -> str:
    """Return instructions as they are stored."""
    text = "\n".join(text.splitlines()).strip()
    if len(text) > _LONGEST or UNSTORABLE.search(text):
        raise InputError(f"Give the instructions in ordinary text, of {_LONGEST:,} characters at most.")
    return text
