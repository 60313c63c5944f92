"""Reading what an OpenAI-compatible endpoint sends back, of which any part may be missing or malformed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from crewlabel.machines.prompts import Prompt
from crewlabel.machines.replies import Token, reason_in, scores_in
from crewlabel.models.arrays import Floats

_WRONG_SHAPE = (AttributeError, TypeError, LookupError)
_MOST_REPORTED = 10**9  # tokens of one call, beyond which the figure is nonsense
_SMALLEST_CONTEXT = 1000  # tokens; an endpoint that reports fewer has more likely left out what it had cached
# Tokenizers seldom join two of these into one token: three Chinese, Japanese or Korean characters, a word of another
# script, a group of digits, and the signs before a space.
_PIECE = re.compile(r"[\u3040-\ud7af]{1,3}|[A-Za-z\u00c0-\u1fff]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+(?=\s)")
_FEWEST_TOKENS_PER_PIECE = 0.85

FREE = (0, 0)  # the tokens of a call that was refused or not sent


@dataclass(frozen=True)
class Reply:
    """The outcome of one call. `scores` is empty, and `failure` says why, if it has no answer at all.

    `tokens` are those to pay for, in and out. They are None if the endpoint may have worked, but gave no count.
    """

    scores: list[Floats | None]  # per question
    failure: str | None = None
    tokens: tuple[int, int] | None = None
    reason: str = ""


def error_in(body: Any) -> dict[str, Any] | None:
    """Return the fields of the error that a body reports, or None. Gemini's is in a list, OpenRouter's in a choice."""
    for path in (("error",), (0, "error"), ("choices", 0, "error")):
        if found := _at(body, *path):
            return found if isinstance(found, dict) else {"message": found}
    return None


def words_of(body: Any) -> str:
    """Return what the body of an error says, with the words of the provider behind a gateway."""
    error = error_in(body) or body
    said = _at(error, "message") or error
    return " ".join(str(each) for each in (said, _at(error, "metadata", "raw")) if each)


def shows_work(body: Any) -> bool:
    """Return whether a body has tokens or text, so that the call may have been paid for."""
    return bool(tokens_used(body) or _at(body, "choices", 0, "message", "content"))


def reply_in(body: Any, prompt: Prompt, messages: Sequence[dict[str, Any]]) -> Reply:
    """Read the reply to these messages. Its tokens count even if it is of no use."""
    reply, tokens = Reply([], "the reply is no chat completion"), tokens_used(body)
    with suppress(*_WRONG_SHAPE):
        reply = _answer(prompt, body)
    if tokens and _SMALLEST_CONTEXT <= tokens[0] < fewest_tokens(messages):
        cause = f"the endpoint read only {tokens[0]:,} tokens of a longer prompt. Give the model a larger context"
        reply = Reply([], cause)
    return replace(reply, tokens=tokens)


def fewest_tokens(messages: Sequence[dict[str, Any]]) -> float:
    """Return how many tokens these messages have at least. Ollama cuts a prompt, and only its count shows that."""
    contents = (message["content"] for message in messages)
    texts = (own if isinstance(own, str) else " ".join(part.get("text", "") for part in own) for own in contents)
    return _FEWEST_TOKENS_PER_PIECE * sum(len(_PIECE.findall(text)) for text in texts)


def tokens_used(body: Any) -> tuple[int, int] | None:
    """Return a reply's tokens in and out, or None if it reports none.

    Thinking is paid for as output, but some endpoints leave it out of `completion_tokens`. It then shows in the total,
    or only in the details.
    """
    read, written, thought = _count(body, "prompt_tokens"), _count(body, "completion_tokens"), _tokens_thought(body)
    written = max(written + thought if thought > written else written, _count(body, "total_tokens") - read)
    return (read, written) if read or written else None


def _answer(prompt: Prompt, body: Any) -> Reply:
    choice = body["choices"][0]
    message = choice["message"]
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        return Reply([], "the model refused")
    if choice.get("finish_reason") == "length":
        return Reply([], "the reply was cut off. Allow it more tokens, or lower the effort")
    content = str(message.get("content"))
    # After its own argument a model is all but sure of the conclusion, whether or not that is right.
    has_thought = _tokens_thought(body) or message.get("reasoning_content") or message.get("reasoning")
    spelt: list[Token] = []
    if not (prompt.wants_reason or has_thought or "</think>" in content):
        with suppress(*_WRONG_SHAPE, ValueError):  # the answer is good without its probabilities
            spelt = [_token(each) for each in choice["logprobs"]["content"]]
    scores = scores_in(prompt, content, spelt)
    if all(own is None for own in scores):
        return Reply([], "the reply names none of the classes")
    return Reply(scores, reason=reason_in(content) if prompt.wants_reason else "")


def _at(found: Any, *path: str | int) -> Any:
    """Return what lies at the end of these keys, or None."""
    with suppress(*_WRONG_SHAPE):
        for key in path:
            found = found[key]
        return found
    return None


def _count(body: Any, *path: str) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (found := int(_at(body, "usage", *path))) <= _MOST_REPORTED:
            return found
    return 0


def _tokens_thought(body: Any) -> int:
    return _count(body, "completion_tokens_details", "reasoning_tokens")


def _token(token: Any) -> Token:
    others = [each for each in token.get("top_logprobs") or () if each.get("logprob") is not None]
    return Token(_bytes(token), {_bytes(each): float(each.get("logprob") or 0) for each in [*others, token]})


def _bytes(token: Any) -> bytes:
    return bytes(list(token["bytes"])) if token.get("bytes") else str(token["token"]).encode(errors="replace")
