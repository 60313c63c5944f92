"""Calls to an OpenAI-compatible endpoint.

They are plain HTTP, because OpenAI's client library sends headers from the environment to whatever address it is given.
"""

import json
import os
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx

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
_CAUSED_BY_THE_ITEM = (400, 413, 422)
_WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 529)
_WRONG_SHAPE = (AttributeError, TypeError, LookupError)  # nothing has checked the parts of a reply
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_MOST_REPORTED = 10**9  # tokens of one call, beyond which the figure is nonsense

FREE = (0, 0)  # the tokens of a call that was refused or not sent


class NotAsked(CrewlabelError):
    """The endpoint has done no work on the item, and other items would fare no better."""


class Withdrawn(Exception):
    """The answer is no longer wanted, and the endpoint has done no work on the item."""


@dataclass(frozen=True)
class Reply:
    """The outcome of asking about one item. `scores` is empty, and `failure` says why, if it has no answer at all.

    `tokens` are those to pay for, in and out. They are None if the endpoint may have worked, but gave no count.
    """

    scores: list[Floats | None]  # per question
    failure: str | None = None
    tokens: tuple[int, int] | None = None


class Chat:
    """One model at one endpoint. Several threads may ask at once."""

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint, self._model = endpoint, model
        self._key = os.environ.get(endpoint.key_variable or "", "").strip()
        if endpoint.key_variable and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise NotAsked(f"The variable {endpoint.key_variable} holds no key for {endpoint.name!r}. Set it.")
        trusted = httpx.create_ssl_context()
        trusted.load_default_certs()  # a company's own authority is among the system's
        headers = {"Authorization": f"Bearer {self._key or 'none'}", "Content-Type": "application/json"}
        try:
            self._client = httpx.Client(
                base_url=endpoint.url,
                headers=headers | endpoint.account_headers(),
                timeout=_TIMEOUT_SECONDS,
                verify=trusted,
                trust_env=not endpoint.is_local,  # a proxy would get items that were to stay on this computer
                follow_redirects=True,
                event_hooks={"request": [self._check_host]},
            )
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise NotAsked(
                f"The endpoint {endpoint.name!r} cannot be used: {error}. Check its address and any proxy."
            ) from None
        self._refused: set[str] = set()

    def close(self) -> None:
        """Close the open connections."""
        self._client.close()

    def ask(self, prompt: Prompt, item: Rendered, is_wanted: Callable[[], bool]) -> Reply:
        """Ask about one item, and try again only if the endpoint was not reached or reports a passing fault.

        Raise Withdrawn if `is_wanted` says no before a try.
        """
        name, failures = self._endpoint.name, 0
        refused: set[str] = set()
        while is_wanted():
            request = self._request(prompt, item, refused | self._refused)
            wait = _FIRST_WAIT_SECONDS * 2**failures * random.uniform(0.75, 1)
            try:
                response = self._client.post("chat/completions", content=json.dumps(request))
            except _NOT_SENT:
                problem = f"The endpoint {name!r} cannot be reached. Check its address, and that it is running."
                failures += 1  # a wrong address should show soon
            except httpx.RequestError:
                return Reply([], "its reply was lost or came too late")
            else:
                if response.is_success:
                    return _reply(prompt, response)
                status, error = response.status_code, _error_in(response)
                said = self._printable(str(error.get("message", error)))
                named = _optional_in(f"{error.get('param')} {said}") & request.keys()
                if status in (400, 403, 422) and named:
                    # An item that leaves too little of the context for the reply says nothing about other items.
                    (refused if "context" in said.lower() else self._refused).update(named)
                    continue
                # A lasting 500 is often caused by the item, which would then stop every later run too.
                is_lasting = status == 500 and failures + 1 >= _TRIES
                if status in _CAUSED_BY_THE_ITEM or is_lasting or (status >= 500 and status not in _WORTH_RETRYING):
                    return Reply([], f"the endpoint answered {status}: {said}", FREE)
                if status == 401:  # the message may quote part of the key
                    raise NotAsked(f"The endpoint {name!r} refused the key. Check the key and its variable.")
                problem = f"The endpoint {name!r} answered {status}: {said}"
                asked_wait = response.headers.get("Retry-After", "")
                wait = max(wait, int(asked_wait)) if asked_wait.isdecimal() else wait
                is_spent = error.get("code") == "insufficient_quota"
                if status not in _WORTH_RETRYING or is_spent or wait > _LONGEST_WAIT_SECONDS:
                    raise NotAsked(problem)
            if (failures := failures + 1) >= _TRIES:
                raise NotAsked(problem)
            time.sleep(wait)
        raise Withdrawn

    def _check_host(self, request: httpx.Request) -> None:
        """Keep a redirect from taking an item to a host that the owner has not agreed to."""
        if request.url.netloc != self._client.base_url.netloc:
            raise NotAsked(
                f"The endpoint {self._endpoint.name!r} redirects to {request.url.netloc.decode()}, which was sent "
                "nothing. If items may go there, declare that address."
            )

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

    def _printable(self, said: str) -> str:
        said = said.replace(self._key, "[key]") if self._key else said
        return "".join(filter(str.isprintable, " ".join(said.split())))[:300]


def _error_in(response: httpx.Response) -> dict[str, Any]:
    """Return the fields of an error, such as its message and its code."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        body = response.text
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def _optional_in(message: str) -> set[str]:
    """Return the optional parameters that an error's message names."""
    return {name for word, names in _OPTIONAL.items() if word in message for name in names}


def _reply(prompt: Prompt, response: httpx.Response) -> Reply:
    """Read a reply, of which any part may be missing. Its tokens count even if it is of no use."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return Reply([], "the reply is not JSON")
    reply = Reply([], "the reply is no chat completion")
    with suppress(*_WRONG_SHAPE):
        reply = _answer(prompt, body["choices"][0])
    return replace(reply, tokens=_tokens_used(body))


def _answer(prompt: Prompt, choice: Any) -> Reply:
    if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
        return Reply([], "the model refused")
    if choice.get("finish_reason") == "length":
        return Reply([], "the reply was cut off")
    spelt: list[Token] = []
    with suppress(*_WRONG_SHAPE, ValueError):  # the answer is good without its probabilities
        spelt = [_token(each) for each in choice["logprobs"]["content"]]
    scores = scores_in(prompt, str(choice["message"].get("content")), spelt)
    if all(own is None for own in scores):
        return Reply([], "the reply names none of the classes")
    return Reply(scores)


def _tokens_used(body: Any) -> tuple[int, int] | None:
    """Return a reply's tokens in and out, or None if it reports none.

    Thinking is paid for as output, but some endpoints leave it out of `completion_tokens`. It then shows in the total,
    or only in the details.
    """

    def count(*path: str) -> int:
        with suppress(*_WRONG_SHAPE, ValueError, OverflowError):
            found = body["usage"]
            for name in path:
                found = found[name]
            if 0 <= int(found) <= _MOST_REPORTED:
                return int(found)
        return 0

    read, written = count("prompt_tokens"), count("completion_tokens")
    thought = count("completion_tokens_details", "reasoning_tokens")
    written = max(written + thought if thought > written else written, count("total_tokens") - read)
    return (read, written) if read or written else None


def _token(token: Any) -> Token:
    others = [each for each in token.get("top_logprobs") or () if each.get("logprob") is not None]
    return Token(_bytes(token), {_bytes(each): float(each.get("logprob") or 0) for each in [*others, token]})


def _bytes(token: Any) -> bytes:
    return bytes(list(token["bytes"])) if token.get("bytes") else str(token["token"]).encode(errors="replace")
