"""Items that are conversations: messages, each with a role."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from crewlabel.errors import InputError
from crewlabel.formats.items.conversations import (
    Message,
    NotMessages,
    as_messages,
    messages_in,
    system_prompt_in,
    text_or_messages,
)
from crewlabel.formats.tables.table import Table
from crewlabel.items.base import Features, Part, Recognised, Rendered, joined
from crewlabel.items.text import Text

MESSAGES = ("messages", "conversations", "conversation", "chat", "dialog", "dialogue")
PROMPTS = ("prompt", "instruction")
RESPONSES = ("response", "completion", "output", "reply")
SYSTEM = ("system", "system_prompt")

_Read = TypeVar("_Read")
_WORDS_OF_A_NAME = 1  # a column `system` that has no more in any cell says which model wrote the reply
_HEADINGS = {"system": "System prompt", "developer": "Developer's prompt", "tool": "Tool result"}


class Conversation(Text):
    """The content is the list of messages, as JSON."""

    name = "conversation"
    columns = (*MESSAGES, *PROMPTS, *RESPONSES)
    is_trainable = True

    def in_table(self, table: Table, *, has_texts: bool) -> Recognised | None:
        """Take a column of messages, or else a prompt beside a response in a table that has no texts."""
        listed, response = table.position(MESSAGES), table.position(RESPONSES)
        if listed is not None and (rows := _column_of_messages(table, listed)):
            system, used = _system_prompts(table)
            rows, used = [own and [*first, *own] for first, own in zip(system, rows, strict=True)], {listed, *used}
            if any(own and own[-1]["role"] == "assistant" for own in rows):
                response = None  # it is no reply to these, and so one of the other columns
        elif not has_texts and response is not None and table.position(PROMPTS) is not None:
            prompts, used = prompts_in(table)
            rows = [as_messages(prompt, "user") for prompt in prompts]
        else:
            return None
        if response is not None:  # an empty reply is worth judging too
            replies = (own or [{"role": "assistant", "content": ""}] for own in read_cells(table, response))
            rows = [own + as_messages(reply, "assistant") for own, reply in zip(rows, replies, strict=True)]
            rows, used = [own if own[1:] or own[0]["content"] else [] for own in rows], {response, *used}
        return Recognised([as_content(own) if own else "" for own in rows], used)

    def cells(self, content: str) -> dict[str, str]:
        return {"messages": content}

    def text(self, content: str) -> str:
        return joined(list(parts_of(json.loads(content))))

    def is_chat(self, content: str) -> bool:
        return True

    def training_record(self, content: str, preferred: int, *, as_chat: bool) -> dict[str, Any]:
        return {"messages": json.loads(content)}

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        parts = list(parts_of(json.loads(content)))
        return Rendered(joined(parts), parts=parts)


def as_content(value: object) -> str:
    """Return messages, or what holds them, as JSON."""
    return json.dumps(value, ensure_ascii=False)


def prompts_in(table: Table, names: Sequence[str] = PROMPTS) -> tuple[list[str | list[Message]], set[int]]:
    """Return each row's prompt with its system prompt, which may be empty, and the columns that those are from."""
    system, used = _system_prompts(table)
    prompts: Sequence[str | list[Message]] = [""] * len(table.rows)
    if (at := table.position(names)) is not None:
        prompts, used = read_cells(table, at), {at, *used}
        if at == table.position(["instruction"]) and (given := table.position(["input"])) is not None:  # Alpaca's
            prompts, used = ["\n\n".join(filter(None, [row[at], row[given]])) for row in table.rows], {given, *used}
    both = zip(system, prompts, strict=True)
    return [[*first, *as_messages(prompt, "user")] if first else prompt for first, prompt in both], used


def _system_prompts(table: Table) -> tuple[list[list[Message]], set[int]]:
    at = table.position(SYSTEM)
    if at is None or all(cell.isascii() and len(cell.split()) <= _WORDS_OF_A_NAME for cell in table.cells(at)):
        return [[]] * len(table.rows), set()
    return [system_prompt_in(cell) for cell in table.cells(at)], {at}


def _column_of_messages(table: Table, position: int) -> list[list[Message]]:
    """Return each row's messages, or nothing if no cell looks like a list of them. Refuse a cell that is faulty."""
    cells = [cell.strip() for cell in table.cells(position)]
    if not any(cell[:1] in "[{" and cell[1:].lstrip()[:1] in ("{", '"', "'") for cell in cells if cell):
        return []
    return _each_cell(table, position, lambda cell: [] if cell.strip() in ("", "[]") else messages_in(cell))


def read_cells(table: Table, position: int) -> list[str | list[Message]]:
    """Return each cell of a column as its messages, or else as it is. Refuse one with faulty messages."""
    return _each_cell(table, position, text_or_messages)


def _each_cell(table: Table, position: int, read: Callable[[str], _Read]) -> list[_Read]:
    rows = []
    for line, cell in zip(table.lines, table.cells(position), strict=True):
        try:
            rows.append(read(cell))
        except NotMessages as cause:
            raise InputError(
                f"In {table.path}, line {line} has no conversation in {table.name_at(position)!r}: {cause}. "
                'Give a list such as [{"role": "user", "content": "Hello"}].'
            ) from None
    return rows


def parts_of(messages: Sequence[Message], side: str = "") -> Iterator[Part]:
    """Yield what these messages show. On a `side` of a pair they show no name, which could be the model's."""
    tools = {call.get("id"): call["function"]["name"] for each in messages for call in each.get("tool_calls", ())}
    for message in messages:
        role, calls = message["role"], message.get("tool_calls", ())
        is_result = role == "tool"
        name = message.get("name") if is_result or not side else None
        name = name or (is_result and tools.get(message.get("tool_call_id", "")))
        heading = _HEADINGS.get(role, role.capitalize()) + (f" ({name})" if name else "")
        if thought := message.get("reasoning_content"):
            yield Part("Reasoning", thought, role, side, is_background=True)
        if message["content"] or not (calls or thought):
            yield Part(heading, message["content"], role, side, is_result, role in _HEADINGS)
        for function in (call["function"] for call in calls):
            arguments = function["arguments"]
            shown = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False, indent=2)
            yield Part(f"Tool call ({function['name']})", shown, "tool", side, is_data=True, is_background=True)
