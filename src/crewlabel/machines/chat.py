"""Calls to an OpenAI-compatible endpoint.

The client library's own retries are off. It would also repeat a call that timed out, which may have been paid for.
"""

import os
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from crewlabel.errors import CrewlabelError
from crewlabel.items import Rendered
from crewlabel.machines.endpoints import Endpoint
from crewlabel.machines.prompts import Prompt
from crewlabel.machines.replies import Token, scores_in
from crewlabel.models.arrays import Floats

_TRIES, _FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 7, 1.0, 120
_TIMEOUT_SECONDS = 300
_MOST_TOKENS = 2000  # of a reply, which leaves room for a model that reasons first
# What a server may refuse and we can do without, by the word that its refusal has.
_OPTIONAL = {
    "logprobs": ("logprobs", "top_logprobs"),
    "temperature": ("temperature",),
    "max_completion_tokens": ("max_completion_tokens",),
    "response_format": ("response_format",),
}
_ABOUT_THE_ITEM = (400, 413, 422)
_WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 529)
_WRONG_SHAPE = (AttributeError, TypeError, LookupError)  # the client does not check the parts of a reply
_NOT_SENT = ("ConnectError", "ConnectTimeout", "PoolTimeout")  # by name, since the client's HTTP library has changed


class NotAsked(CrewlabelError):
    """The endpoint has done no work on the item, and other items would fare no better."""


@dataclass(frozen=True)
class Reply:
    """The outcome of asking about one item. `scores` is empty, and `failure` says why, if it has no answer at all."""

    scores: list[Floats | None]  # per question
    failure: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


class Chat:
    """One model at one endpoint. Several threads may ask at once."""

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint, self._model = endpoint, model
        self._key = os.environ.get(endpoint.key_variable or "", "").strip()
        if endpoint.key_variable and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise NotAsked(f"The variable {endpoint.key_variable} holds no key for {endpoint.name!r}. Set it.")
        # Without a key of ours, the client would send the one in OPENAI_API_KEY to any endpoint.
        self._client = openai.OpenAI(
            base_url=endpoint.url, api_key=self._key or "none", max_retries=0, timeout=_TIMEOUT_SECONDS
        )
        self._refused: set[str] = set()

    def close(self) -> None:
        """Close the open connections."""
        self._client.close()

    def ask(self, prompt: Prompt, item: Rendered) -> Reply:
        """Ask about one item, and try again only if the endpoint was not reached or reports a passing fault."""
        name, failures = self._endpoint.name, 0
        refused: set[str] = set()
        while True:
            request = self._request(prompt, item, refused | self._refused)
            wait = _FIRST_WAIT_SECONDS * 2**failures * random.uniform(0.75, 1)
            try:
                return _reply(prompt, self._client.chat.completions.create(**request))
            except openai.APIConnectionError as error:
                if type(error.__cause__).__name__ not in _NOT_SENT:
                    return Reply([], "its reply was lost or came too late")
                problem = f"The endpoint {name!r} cannot be reached. Check its address, and that it is running."
                failures += 1  # a wrong address should show soon
            except openai.APIStatusError as error:
                status, said = error.status_code, self._message(error)
                if status in (400, 403, 422) and (named := _optional_in(f"{error.param} {said}") & request.keys()):
                    # An item that leaves too little of the context for the reply says nothing about other items.
                    (refused if "context" in said.lower() else self._refused).update(named)
                    continue
                # A lasting 500 is often caused by the item, which would then stop every later run too.
                is_lasting = status == 500 and failures + 1 >= _TRIES
                if status in _ABOUT_THE_ITEM or is_lasting or (status >= 500 and status not in _WORTH_RETRYING):
                    return Reply([], f"the endpoint answered {status}: {said}")
                if status == 401:  # the message may quote part of the key
                    raise NotAsked(f"The endpoint {name!r} refused the key. Check the key and its variable.") from None
                problem = f"The endpoint {name!r} answered {status}: {said}"
                asked_wait = error.response.headers.get("Retry-After", "")
                wait = max(wait, int(asked_wait)) if asked_wait.isdecimal() else wait
                if status not in _WORTH_RETRYING or error.code == "insufficient_quota" or wait > _LONGEST_WAIT_SECONDS:
                    raise NotAsked(problem) from None
            except ValueError:
                return Reply([], "the reply is not JSON")
            except _WRONG_SHAPE:
                return Reply([], "the reply is no chat completion")
            if (failures := failures + 1) >= _TRIES:
                raise NotAsked(problem)
            time.sleep(wait)

    def _request(self, prompt: Prompt, item: Rendered, refused: set[str]) -> dict[str, Any]:
        request = {
            "model": self._model,
            "messages": prompt.messages(item),
            "response_format": prompt.response_format(),
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 10,
            "max_completion_tokens": _MOST_TOKENS,
        }
        return {name: value for name, value in request.items() if name not in refused}

    def _message(self, error: openai.APIStatusError) -> str:
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = said.replace(self._key, "[key]") if self._key else said
        return "".join(filter(str.isprintable, " ".join(said.split())))[:300]


def _optional_in(message: str) -> set[str]:
    """Return the optional parameters that an error's message names."""
    return {name for word, names in _OPTIONAL.items() if word in message for name in names}


def _reply(prompt: Prompt, completion: ChatCompletion) -> Reply:
    """Read a reply. The client does not check it, so any part may be missing."""
    usage = getattr(completion, "usage", None)
    tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
    if not getattr(completion, "choices", None) or not (choice := completion.choices[0]).message:
        return Reply([], "the reply is no chat completion", *tokens)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Reply([], "the model refused", *tokens)
    if choice.finish_reason == "length":
        return Reply([], "the reply was cut off", *tokens)
    spelt: list[Token] = []
    with suppress(*_WRONG_SHAPE):  # the answer is good without its probabilities
        spelt = [_token(each) for each in choice.logprobs.content or ()] if choice.logprobs else []
    scores = scores_in(prompt, str(choice.message.content), spelt)
    if all(own is None for own in scores):
        return Reply([], "the reply names none of the classes", *tokens)
    return Reply(scores, None, *tokens)


def _token(token: Any) -> Token:
    others = {_bytes(each): each.logprob for each in token.top_logprobs or () if each.logprob is not None}
    return Token(_bytes(token), others | {_bytes(token): token.logprob or 0.0})


def _bytes(token: Any) -> bytes:
    return bytes(token.bytes) if token.bytes else str(token.token).encode(errors="replace")
