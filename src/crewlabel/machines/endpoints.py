"""The endpoints that language models may be reached at. Only the environment can declare one."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from crewlabel.errors import InputError, listing

VARIABLE = "CREWLABEL_ENDPOINTS"
_DECLARATION = re.compile(r"([\w.-]+)=(https?://[^\s,@?#]+)(?:,([A-Z_][A-Z0-9_]*))?")


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. `key_variable` names the environment variable with its key, if it needs one."""

    name: str
    url: str
    key_variable: str | None

    @property
    def host(self) -> str:
        """The host that items are sent to."""
        return urlsplit(self.url).netloc


def declared_endpoints() -> dict[str, Endpoint]:
    """Return the endpoints that the environment declares, by name."""
    found = {}
    for number, text in enumerate(os.environ.get(VARIABLE, "").split(), 1):
        if not (match := _DECLARATION.fullmatch(text)):
            # The text is not quoted, since somebody may have put the key itself there.
            raise InputError(
                f"Endpoint number {number} is not declared as NAME=URL or NAME=URL,KEY_VARIABLE, such as "
                "openai=https://api.openai.com/v1,OPENAI_API_KEY. Give the variable's name there, and not the key."
            )
        found[match[1]] = Endpoint(*match.groups())
    return found


def endpoint_named(name: str) -> Endpoint:
    """Return a declared endpoint, or raise InputError."""
    declared = declared_endpoints()
    if name not in declared:
        others = f" The endpoints are {listing(declared)}." if declared else ""
        raise InputError(f"No endpoint {name!r} is declared here.{others}", code="unknown_endpoint", values=[name])
    return declared[name]
