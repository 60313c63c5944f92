"""The endpoints that language models may be reached at. Only the environment can declare one."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from crewlabel.errors import InputError, listing

VARIABLE = "CREWLABEL_ENDPOINTS"
_OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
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

    @property
    def is_local(self) -> bool:
        """Whether the server is on this computer."""
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")

    def account_headers(self) -> dict[str, str]:
        """Return the headers that tell OpenAI which account to bill. Any other host gets none."""
        if not f".{urlsplit(self.url).hostname}".endswith(".api.openai.com"):
            return {}
        return {header: os.environ[name].strip() for header, name in _OPENAI_ACCOUNT.items() if os.environ.get(name)}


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
