"""Every address of a server. `web/static/urls.js` does the same for the pages' scripts."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from crewlabel.errors import InputError

API = "/api/v1"
PREDICT = f"{API}/predict"
OWNER_PAGES = "/owner"
STATIC = "/static"
HEALTH = "/healthz"
METRICS = "/metrics"
LABEL = "/label"
JOIN = "/join"
CROWD = "/crowd"
PROJECTS = "/p"
_FIRST_SEGMENTS = {path.split("/")[1] for path in (API, OWNER_PAGES, STATIC, HEALTH, METRICS, LABEL, JOIN, CROWD)}

WORKSPACE_SEGMENTS = {"p", "sign-in", "welcome", "sso", "account", "accounts", "log", "new", "bring-in"}


@dataclass(frozen=True)
class Urls:
    """Builds addresses below `root`: a whole URL for links that are handed out, or the sub-path for pages."""

    root: str = ""

    def api(self, route: str, **query: object) -> str:
        """Return the address of a route of the HTTP interface, such as `status`."""
        return self._at(f"{API}/{route}", query)

    def owner(self, page: str = "", **query: object) -> str:
        """Return the address of one of the owner's pages, such as `people`. The overview has no name."""
        return self._at(f"{OWNER_PAGES}/{page}" if page else OWNER_PAGES, query)

    def static(self, name: str) -> str:
        """Return the address of a script, a stylesheet or an icon."""
        return self._at(f"{STATIC}/{name}")

    def label(self, labeler: int | None = None) -> str:
        """Return the labeling page's address. It may name its labeler, so that one browser can hold several."""
        return self._at(LABEL, {"as": labeler})

    def join(self, token: str) -> str:
        """Return the link that lets in the holder of a labeler's or the owner's token."""
        return self._at(f"{JOIN}/{token}")

    def crowd(self, token: str) -> str:
        """Return the open link by which a paid crowd signs up."""
        return self._at(f"{CROWD}/{token}")

    def workspace(self, page: str = "", **query: object) -> str:
        """Return the address of one of a workspace's own pages, such as `account`. Its home has no name."""
        return self._at(f"/{page}", query)

    def project(self, name: str) -> "Urls":
        """Return the builder of the addresses of one of a workspace's projects."""
        return Urls(f"{self.root}{PROJECTS}/{name}")

    def _at(self, path: str, query: dict[str, object] | None = None) -> str:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        return f"{self.root}{path}?{urlencode(given)}" if given else f"{self.root}{path}"


def split_link(link: str) -> tuple[str, str | None]:
    """Return the server's address and the token of a link that `Urls.join` made, or an address and None."""
    root, found, token = link.rpartition(f"{JOIN}/")
    return (root, token) if found else (link.rstrip("/"), None)


def sub_path(public_url: str | None) -> str:
    """Return the path under which a server with this public address is reached, which is empty at the root."""
    return urlsplit(public_url or "").path


def checked_public_url(url: str, also_taken: Collection[str] = ()) -> str:
    """Return a server's public address without a final slash, or refuse one that cannot be served.

    Its path may not start like the server's own, nor with one of the segments that are `also_taken`.
    """
    try:
        parts = urlsplit(url)
        path = parts.path.rstrip("/")
        is_plain = re.fullmatch(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*", path) and not (parts.query or parts.fragment)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and is_plain
    except ValueError:
        is_usable = False
    if not is_usable:
        raise InputError(
            f"{url!r} cannot be the public address. Give one like https://label.example.org, "
            "or with a path of letters, digits and dashes, like https://example.org/labels/."
        )
    if path and path.split("/")[1] in {*_FIRST_SEGMENTS, *also_taken}:
        raise InputError(f"The path {path} starts like one of the server's own. Choose another, such as /labels/.")
    return f"{parts.scheme}://{parts.netloc}{path}"
