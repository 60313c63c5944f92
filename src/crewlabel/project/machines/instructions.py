"""The instructions that a language model is given: its own, or else the project's."""

import hashlib

from crewlabel.errors import InputError
from crewlabel.store import project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine

_LONGEST = 20_000  # characters, as for the project's


def instructions_of(tx: Transaction, machine: Machine) -> str:
    """Return the instructions that a language model has in use."""
    own = machine.options.get("instructions")
    return str(project_row.read(tx).settings.get("instructions") or "" if own is None else own)


def version_of(instructions: str) -> str:
    """Return the digest by which an answer names the instructions that it was given under."""
    return hashlib.sha256(instructions.encode()).hexdigest()[:12]


def checked_instructions(text: str) -> str:
    """Return instructions as they are stored."""
    text = "\n".join(text.splitlines()).strip()
    if len(text) > _LONGEST or any(each == "\0" or "\ud800" <= each <= "\udfff" for each in text):
        raise InputError(f"Give the instructions in ordinary text, of {_LONGEST:,} characters at most.")
    return text
