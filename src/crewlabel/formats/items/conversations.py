"""Reading a conversation, in any of the usual layouts, into messages as OpenAI's chat API and TRL have them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from crewlabel.formats.storable import storable
from crewlabel.formats.tables.table import cell_text

# `role` and `content`, which is a text. Perhaps also `name`, `reasoning_content`, `tool_calls` and `tool_call_id`.
Message = dict[str, Any]

_ROLES = {
    **dict.fromkeys(("human", "prompter"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "model", "bot", "ai"), "assistant"),
    **dict.fromkeys(("function", "observation", "function_response", "ipython"), "tool"),
}
USUAL_ROLES = frozenset({"system", "developer", "user", "assistant", "tool"})
_BARE_FIELDS = ({"role", "content"}, {"role", "content", "name"}, {"from", "value"})
_SPEAKER = re.compile(r"""["'](role|from)["']\s*:\s*["'](system|user|assistant|human|gpt)["']""")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call")
_LONGEST_LITERAL = 1_000_000  # characters; Python's parser needs many times the memory of JSON's


class NotMessages(ValueError):
    """A cell holds no conversation. The message says what it lacks."""


class _WithoutArrays(ast.NodeTransformer):
    """Turns NumPy's `array([...], dtype=object)` into the list."""

    def visit_Call(self, node: ast.Call) -> Any:
        return self.visit(node.args[0]) if getattr(node.func, "id", "") == "array" and node.args else node


def messages_in(cell: str) -> list[Message]:
    """Return the messages in a table's cell, which has them as JSON or as pandas writes a list to CSV."""
    value = _value_of(cell.strip())
    system = None
    if isinstance(value, dict) and "role" in value:
        value = [value]
    elif isinstance(value, dict):  # a whole request
        system, value = value.get("system"), value.get("messages", value.get("conversations"))
    if not (isinstance(value, list) and value):
        raise NotMessages("it is no list of messages")
    try:
        given = [{"role": "system", "content": system}, *value] if system else value
        messages = [message for each in given for message in _messages_of(each)]
        # Escapes can spell what no database stores.
        if "\\u0000" in json.dumps(messages, ensure_ascii=False).encode().decode().replace("\\\\", ""):
            raise NotMessages("it holds a NUL")
    except UnicodeError:
        raise NotMessages("it holds half a character") from None
    except (AttributeError, TypeError, RecursionError):
        raise NotMessages("a message is not of the usual form") from None
    return messages


def text_or_messages(cell: str) -> str | list[Message]:
    """Return the messages in a cell, or else the cell as it is. Raise NotMessages if it has faulty ones.

    A reply may itself be JSON with roles in it, such as a list of staff. That stays a text.
    """
    try:
        messages = messages_in(cell)
    except NotMessages:
        if cell.lstrip().startswith("[") and _SPEAKER.search(cell):
            raise
        return cell
    if any(message["role"] in USUAL_ROLES for message in messages):
        return messages
    given = _value_of(cell.strip())
    return messages if isinstance(given, list) and all(own.keys() in _BARE_FIELDS for own in given) else cell


def turns_in(cell: str) -> list[str] | None:
    """Return the texts in a cell that lists one for each turn, as Chatbot Arena's tables do, or else None."""
    with suppress(NotMessages):
        if isinstance(value := _value_of(cell.strip()), list) and all(isinstance(own, str | None) for own in value):
            return [storable(own or "") for own in value] or None
    return None


def system_prompt_in(cell: str) -> list[Message]:
    """Return the message for a cell's system prompt, if it has one. Anthropic's may be a list of blocks."""
    with suppress(NotMessages):
        if isinstance(blocks := _value_of(cell), list) and all(isinstance(own, dict) for own in blocks):
            return messages_in(json.dumps([{"role": "system", "content": blocks}], default=str))
    return as_messages(cell, "system")


def as_messages(given: str | list[Message], role: str) -> list[Message]:
    """Return messages as they are, and a text as one message in this role. An empty text is none."""
    if isinstance(given, str):
        return [{"role": role, "content": given}] if given else []
    return given


def _value_of(cell: str) -> Any:
    if not cell.startswith(("[", "{")):
        return None
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy leaves out the commas between an array's entries.
            tree = ast.parse(cell[:_LONGEST_LITERAL].replace("}\n {", "}, {"), mode="eval")
            return ast.literal_eval(_WithoutArrays().visit(tree))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise NotMessages("it is not valid JSON, and may have been cut off") from None


def _messages_of(given: Any) -> Iterator[Message]:
    """Yield the messages that one entry of a list stands for. Anthropic's may hold tools' results beside a text."""
    role = given.get("role") or given.get("from")
    if role is None and given.get("type") in ("function_call", "function_call_output", "reasoning"):
        role, given = "assistant", {"content": [given]}  # OpenAI's Responses API has these beside the messages
    if not isinstance(role, str) or not role.strip():
        raise NotMessages("a message has no role")
    role = _ROLES.get(role.strip().lower(), role.strip().lower())
    bodies = [given[name] for name in ("content", "value", "text", "parts") if given.get(name) is not None]
    calls = [*(given.get("tool_calls") or ()), *filter(None, [given.get("function_call")])]
    body = bodies[0] if bodies else given.get("refusal") or ""
    if role == "function_call":  # as ShareGPT has it
        role, calls, body = "assistant", [_parsed(body)], ""
    if not (bodies or calls or body or "content" in given):
        raise NotMessages("a message has no content")
    texts, thoughts, has_results = [], [given.get("reasoning_content") or given.get("reasoning") or ""], False
    for block in body if isinstance(body, list) else [body]:
        if not isinstance(block, dict):
            texts.append(_text_of(block))
        elif (kind := str(block.get("type"))) in _CALLS:
            calls.append(block)
        elif kind.endswith(("tool_result", "call_output")):
            has_results = True
            result = _text_of(block.get("content") or block.get("output"))
            yield _message("tool", result, tool_call_id=block.get("tool_use_id") or block.get("call_id"))
        elif kind in ("thinking", "reasoning"):
            thoughts.append(block.get("thinking") or block.get("summary") or "")
        else:
            texts.append(_text_of(block))
    if texts or calls or not has_results:
        yield _message(
            role,
            "\n\n".join(filter(None, texts)),
            name=given.get("name"),
            reasoning_content=_text_of(thoughts),
            tool_calls=list(map(_call_of, calls)),
            tool_call_id=given.get("tool_call_id"),
        )


def _message(role: str, content: str, **others: Any) -> Message:
    return {"role": role, "content": content} | {name: own for name, own in others.items() if own}


def _text_of(block: Any) -> str:
    """Return the text of a message's content or of a block of it. What is no text, such as an image, is named."""
    if isinstance(block, list):
        return "\n\n".join(filter(None, map(_text_of, block)))
    if not isinstance(block, dict):
        return cell_text(block)
    if isinstance(text := block.get("text", block.get("refusal")), str):
        return text
    kind = str(block.get("type"))
    is_attached = any(word in kind for word in ("image", "audio", "file", "document", "redacted"))
    return f"[{kind.removeprefix('input_').removesuffix('_url')}, not shown]" if is_attached else cell_text(block)


def _call_of(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        given = {"arguments": given}
    function = given.get("function") or given
    arguments = _parsed(next((function[name] for name in ("arguments", "input") if function.get(name)), {}))
    call = {"type": "function", "function": {"name": cell_text(function.get("name")), "arguments": arguments}}
    return call | {"id": id_} if (id_ := given.get("call_id") or given.get("id")) else call


def _parsed(value: Any) -> Any:
    """Return the object that a text holds as JSON, or else the value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
    except ValueError:
        return value
