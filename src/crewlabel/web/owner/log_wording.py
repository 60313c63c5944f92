"""What a workspace's log says of a project's routes. A test checks that each one that is no GET is listed here."""

from collections.abc import Mapping

from crewlabel.project.settings.declarations import SETTINGS

CHANGES = {
    "settings": "Changed the settings",
    "stop": "Stopped the work",
    "reopen": "Reopened the work",
    "classes/add": "Added a class",
    "classes/rename": "Renamed a class",
    "classes/merge": "Merged two classes",
    "encoder/change": "Changed the encoder",
    "encoder/compare": "Compared encoders",
    "classes/split": "Split a class",
    "classes/retire": "Retired a class",
    "classes/delete": "Deleted a class",
    "classes/describe": "Described a class",
    "classes/none-of-these": "Allowed “none of these”",
    "questions/add": "Added a question",
    "columns/show": "Changed the columns that labelers see",
    "invite": "Made links for labelers",
    "revoke": "Ended labelers' links",
    "pause": "Paused labelers",
    "resume": "Resumed labelers",
    "crowd/open": "Made an open link",
    "crowd/close": "Closed the open link",
    "owner-links": "Made an owner's link",
    "owner-links/revoke": "Ended the owner's links",
    "decisions": "Labelled items",
    "decisions/by-item": "Labelled items",
    "decisions/answer": "Labelled an item",
    "decisions/undo": "Undid an answer",
    "actions": "Changed items",
    "actions/undo": "Undid a change to items",
    "examples": "Changed the examples",
    "remove": "Removed items, or put them back",
    "audit/start": "Started an audit",
    "audit/answers": "Answered in the audit",
    "audit/abandon": "Abandoned the audit",
    "finish/cant-tell": "Could not tell items",
    "finish/ask-again": "Put unclear items back in the queue",
    "machines/add": "Added a machine",
    "machines/run": "Let a machine go on",
    "machines/remove": "Removed a machine",
    "uploads/{batch}/add": "Added items",
    "uploads/{batch}": "Added items",
    "uploads/{batch}/import": "Imported a table",
    "uploads/{batch}/predictions": "Added predictions",
    "import": "Imported a table",
    "imports/undo": "Undid an import",
}
READING = {"refit", "find"}  # these change nothing, and so work in an archived project too
UNLOGGED = {"finish/queue", "postpone", "join", "uploads/{batch}/preview"}

_UNSAID = ("picked", "sampled")
_LONGEST = 80  # characters of one value
_LISTED = 3


def described(route: str, body: object, query: Mapping[str, str]) -> str:
    """Return the log's entry for a request, with what it named in its body and its query."""
    given = {**(body if isinstance(body, dict) else {}), **query}
    if route == "settings":
        titles = {name: own.title for name in given if (own := SETTINGS.get(name.replace("_", "-")))}
        given = {
            titles.get(name, name): "unset" if value in ("", None) else str(value) for name, value in given.items()
        }
    if route.startswith("decisions/"):
        given = {name: given.get(name) for name in ("item", "answers")}
    if route == "audit/answers":  # the audit is blind for everybody else
        given = {}
    details = "; ".join(f"{name}: {_shown(value)}" for name, value in given.items() if value and name not in _UNSAID)
    return f"{CHANGES[route]} ({details})" if details else CHANGES[route]


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name} = {_shown(own)}" for name, own in value.items() if own != ""]
    if isinstance(value, list):
        more = f" and {len(value) - _LISTED:,} more" if len(value) > _LISTED else ""
        return ", ".join(map(_shown, value[:_LISTED])) + more
    text = "yes" if value is True else "none" if value is None else str(value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
