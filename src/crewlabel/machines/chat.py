"""Calls to an OpenAI-compatible endpoint.

They are plain HTTP, because OpenAI's client library sends headers from the environment to whatever address it is given.
"""

import json
import os
import random
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import httpx

from crewlabel.errors import CrewlabelError
from crewlabel.items import Rendered
from crewlabel.machines import MOST_TOKENS, TIMEOUT_SECONDS
from crewlabel.machines.completions import FREE, Reply, error_in, reply_in, shows_work, tokens_used, words_of
from crewlabel.machines.endpoints import Endpoint
from crewlabel.machines.prompts import Prompt

_TRIES, _FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 7, 1.0, 120
_FEWER_TOKENS = 4000  # for a model that refuses the limit as too high
_LIMITS = ("max_tokens", "max_completion_tokens")  # Ollama ignores the second, whereas OpenAI says if it needs that
_WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 529)
_PERHAPS_THE_ITEM = (400, 403, 413, 422, 500)  # or a parameter, or the account
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_PROBE = [{"role": "user", "content": "This is a test. Reply as briefly as you can."}]

Parameters = dict[str, Any]


class NotAsked(CrewlabelError):
    """The endpoint has done no work on the item, and other items would fare no better."""


class Withdrawn(Exception):
    """The answer is no longer wanted, and the endpoint has done no work on the item."""


@dataclass(frozen=True)
class Caller:
    """What a call asks of, and tells to, whoever has made it."""

    is_wanted: Callable[[], bool]  # asked before each try
    waits_for: Callable[[str], None]  # told of a pause, and with "" of its end
    spent: Callable[[int, int], None]  # told the tokens in and out of each probe


class _Outcome(NamedTuple):
    """The last response to a request. `status` is 0 if it was lost, and that of the error in a body that has one."""

    status: int
    body: Any = None

    @property
    def is_refusal(self) -> bool:
        return self.status in _PERHAPS_THE_ITEM and not shows_work(self.body)


class Chat:
    """One model at one endpoint. Several threads may ask at once.

    Endpoints word their refusals in many ways, and use one status for a bad item, a bad parameter and an empty account.
    So a refusal is followed by a *probe*: a request of a few words, without the item. If that is accepted, the item was
    at fault. If not, further probes find the parameters that can be used, or show that nothing is accepted.
    """

    def __init__(self, endpoint: Endpoint, model: str, effort: str | None = None, tokens: int = MOST_TOKENS) -> None:
        self._endpoint, self._tokens = endpoint, tokens
        self._required = {"model": model} | ({"reasoning_effort": effort} if effort else {})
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
                timeout=TIMEOUT_SECONDS,
                verify=trusted,
                trust_env=not endpoint.is_local,  # a proxy would get items that were to stay on this computer
                follow_redirects=True,
                event_hooks={"request": [self._check_host]},
            )
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise NotAsked(
                f"The endpoint {endpoint.name!r} cannot be used: {error}. Check its address and any proxy."
            ) from None
        self._refused: list[Parameters] = []
        self._problem = ""  # once not even a bare probe was accepted
        self._probing = threading.Lock()

    def close(self) -> None:
        """Close the open connections."""
        self._client.close()

    def ask(self, prompt: Prompt, item: Rendered, caller: Caller) -> Reply:
        """Ask about one item. It is sent again only if the endpoint has done no work on it."""
        messages, optional = prompt.messages(item), self._optional(prompt)
        outcome = self._send(messages, optional, caller)
        while outcome.is_refusal and (better := self._after_refusal(prompt, optional, caller)) != optional:
            outcome = self._send(messages, optional := better, caller)
        if outcome.is_refusal and optional.keys() & _LIMITS and "token" in words_of(outcome.body).lower():
            # A long item may leave less of the context than the limit asks for. The context then is the limit.
            outcome = self._send(messages, {name: own for name, own in optional.items() if name not in _LIMITS}, caller)
        if not outcome.status:
            return Reply([], "its reply was lost or came too late")
        if outcome.status < 300:
            return reply_in(outcome.body, prompt, messages)
        tokens = tokens_used(outcome.body) if shows_work(outcome.body) else FREE
        return Reply([], f"the endpoint {self._described(outcome)}", tokens)

    def _optional(self, prompt: Prompt) -> Parameters:
        """Return the parameters that a call can do without, apart from those that the endpoint has refused."""
        usable = (next((own for own in group if own not in self._refused), {}) for group in self._choices(prompt))
        return {name: own for chosen in usable for name, own in chosen.items()}

    def _choices(self, prompt: Prompt) -> list[list[Parameters]]:
        """Return for each thing that a call can do without the ways to ask for it, the best first."""
        sizes = dict.fromkeys([self._tokens, min(self._tokens, _FEWER_TOKENS)])
        choices: list[list[Parameters]] = [
            [{name: size} for size in sizes for name in _LIMITS],
            [{"response_format": prompt.response_format()}],
            [{"temperature": 0}],
        ]
        return choices if prompt.wants_reason else [*choices, [{"logprobs": True, "top_logprobs": 10}]]

    def _after_refusal(self, prompt: Prompt, used: Parameters, caller: Caller) -> Parameters:
        """Return the optional parameters that the endpoint accepts, which are those `used` if the item was at fault."""
        with self._probing:
            if self._problem:
                raise NotAsked(self._problem)
            if self._optional(prompt) == used and self._probe(used, caller).is_refusal:
                if (bare := self._probe({}, caller)).is_refusal:
                    self._problem = f"The endpoint {self._endpoint.name!r} {self._described(bare)}"
                    raise NotAsked(self._problem)
                kept: Parameters = {}
                refused = []
                for group in self._choices(prompt):
                    for choice in (own for own in group if own not in self._refused):
                        if not self._probe(kept | choice, caller).is_refusal:
                            kept |= choice
                            break
                        refused.append(choice)
                self._refused = self._refused + refused
            return self._optional(prompt)

    def _probe(self, optional: Parameters, caller: Caller) -> _Outcome:
        outcome = self._send(_PROBE, optional, caller)
        if tokens := tokens_used(outcome.body):
            caller.spent(*tokens)
        return outcome

    def _send(self, messages: list[dict[str, Any]], optional: Parameters, caller: Caller) -> _Outcome:
        """Send a request, and again after a pause if the endpoint was not reached or reports a passing fault."""
        name, failures = self._endpoint.name, 0
        request = json.dumps(self._required | {"messages": messages} | optional)
        while caller.is_wanted():
            wait, failures = _FIRST_WAIT_SECONDS * 2**failures * random.uniform(0.75, 1), failures + 1
            try:
                response = self._client.post("chat/completions", content=request)
            except _NOT_SENT:
                problem = "cannot be reached. Check its address, and that it is running."
                failures += 1  # a wrong address should show soon
            except httpx.RequestError:
                return _Outcome(0)
            else:
                outcome = _outcome_of(response)
                status, is_last = outcome.status, failures >= _TRIES
                if status == 401:  # the message may quote part of the key
                    raise NotAsked(f"The endpoint {name!r} refused the key. Check the key and its variable.")
                if status < 300 or shows_work(outcome.body) or (status == 500 and is_last):
                    return outcome
                if status not in _WORTH_RETRYING and (status >= 500 or outcome.is_refusal):
                    return outcome
                problem, asked_wait = self._described(outcome), response.headers.get("Retry-After", "")
                wait = max(wait, int(asked_wait)) if asked_wait.isdecimal() else wait
                is_spent = (error_in(outcome.body) or {}).get("code") == "insufficient_quota"
                if status not in _WORTH_RETRYING or is_spent or wait > _LONGEST_WAIT_SECONDS:
                    raise NotAsked(f"The endpoint {name!r} {problem}")
            if failures >= _TRIES:
                raise NotAsked(f"The endpoint {name!r} {problem}")
            caller.waits_for(f"Pausing {wait:.0f} s before the next try. The endpoint {name!r} {problem}")
            time.sleep(wait)
            caller.waits_for("")
        raise Withdrawn

    def _check_host(self, request: httpx.Request) -> None:
        """Keep a redirect from taking an item to a host that the owner has not agreed to."""
        if request.url.netloc != self._client.base_url.netloc:
            raise NotAsked(
                f"The endpoint {self._endpoint.name!r} redirects to {request.url.netloc.decode()}, which was sent "
                "nothing. If items may go there, declare that address."
            )

    def _described(self, outcome: _Outcome) -> str:
        """Return the words for an error, which follow "the endpoint". They never hold the key."""
        said = words_of(outcome.body)
        said = said.replace(self._key, "[key]") if self._key else said
        return f"answered {outcome.status}: {''.join(filter(str.isprintable, ' '.join(said.split())))[:300]}"


def _outcome_of(response: httpx.Response) -> _Outcome:
    """Read a response. OpenRouter answers 200 before the model has worked, and puts a later error into the body."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        body = response.text
    if response.is_success and (error := error_in(body)):
        code = str(error.get("code"))
        return _Outcome(int(code) if re.fullmatch("[45][0-9][0-9]", code) else 502, body)
    return _Outcome(response.status_code, body)
