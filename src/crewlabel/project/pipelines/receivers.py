"""The receivers that webhooks may go to. Only the environment can declare one."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

import httpx

from crewlabel.errors import InputError, listing

VARIABLE = "CREWLABEL_RECEIVERS"
_DECLARATION = re.compile(r"([\w.-]{1,100})=(https?://\S+)")


@dataclass(frozen=True)
class Receiver:
    """A named address that takes webhooks. The address may hold a token, so owners see only its `host`."""

    name: str
    url: httpx.URL

    @property
    def host(self) -> str:
        """The host that events are sent to."""
        return self.url.netloc.decode()

    @property
    def is_local(self) -> bool:
        """Whether the receiver is on this computer."""
        return self.url.host in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def declared_receivers() -> dict[str, Receiver]:
    """Return the receivers that the environment declares, by name."""
    found = {}
    for number, text in enumerate(os.environ.get(VARIABLE, "").split(), 1):
        if not (receiver := _parsed(text)):
            # The text is not quoted, since the address may hold a token.
            raise InputError(
                f"Receiver number {number} is not declared as NAME=URL. "
                "Declare it as in tickets=https://example.org/hooks."
            )
        found[receiver.name] = receiver
    return found


def receiver_named(name: str) -> Receiver:
    """Return a declared receiver, or raise InputError."""
    declared = declared_receivers()
    if name not in declared:
        others = f" The receivers are {listing(declared)}." if declared else ""
        raise InputError(
            f"No receiver {name[:100]!r} is declared here.{others} "
            f"Whoever runs the project or its server can declare it, with {VARIABLE}=NAME=URL.",
            code="unknown_receiver",
        )
    return declared[name]


def _parsed(text: str) -> Receiver | None:
    with suppress(httpx.InvalidURL, ValueError):
        if (match := _DECLARATION.fullmatch(text)) and (url := httpx.URL(match[2])).host:
            return Receiver(match[1], url) if 0 <= (url.port or 0) < 2**16 else None
    return None
