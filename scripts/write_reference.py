"""Write docs/reference/ from the code: the commands' help, the settings' declarations and the OpenAPI schema."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import typer

from crewlabel.cli import app
from crewlabel.project.settings.declarations import GROUPS, SETTINGS, as_typed
from crewlabel.web.app import project_app

REFERENCE = Path(__file__).resolve().parents[1] / "docs/reference"
NOTICE = "<!-- Written by scripts/write_reference.py. To change this page, change the code and run that script. -->"
SHARED_BY = 3  # an option that this many commands declare alike is described once
MOST_FIELDS = 20  # a body with more is shown without the fields of its parts

COMMANDS_INTRO = """\
Tables go to standard output unless `-o` names a file. Progress and warnings go to standard error. A mistake gives one
message and a non-zero exit. At a terminal, a command asks before it ends a link or merges classes; in a script, it does
not. An option that ends in `...` may be repeated.

In place of a project's folder, give its address, such as `https://host/p/NAME`, and a token in `CREWLABEL_TOKEN`. Paths
are still those on your machine."""
SETTINGS_INTRO = """\
Settings can change while people label: on the page **Settings**, with `crewlabel settings DIR NAME=VALUE`, or with
`project.settings(name=value)`, which has `_` for `-`. Numbers may be typed as 1,000 or 0,02."""
ROUTES_INTRO = """\
[HTTP](../http.md) explains tokens, leases, uploads and refusals. Here `?` marks what may be left out of a request.
A server's `/openapi.json` has the type of every field."""
ROLES = {None: "For labelers and health checks", "reviewer": "For owners and reviewers", "owner": "For owners"}

Schema = dict[str, Any]


class Parameter(NamedTuple):
    """An argument or option of a command: its name, how it is typed with its value, and what it means."""

    name: str
    usage: str
    meaning: str


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def sentence(text: str) -> str:
    """Return the text on one line, with a full stop."""
    text = " ".join(text.split())
    return text if not text or text.endswith((".", ",")) else text + "."


def described(parameter: Any, context: Any) -> Parameter:
    """Return what --help says of a parameter, with a word in capitals in place of its Python type."""
    usage = parameter.get_help_record(context)[0]
    meaning = sentence(parameter.help or "")
    if parameter.param_type_name == "argument":
        name = usage = (parameter.metavar or parameter.name.upper()).strip("[].").replace("]", "")
        if choices := re.search(r"<(.*\|.*)>", parameter.get_help_record(context)[0]):
            meaning += f" One of {choices[1].replace('|', ', ')}."
    else:
        name = max(parameter.opts, key=len)
        for kind, word in ((r"int|float", "N"), (r"[Pp]ath", "PATH"), (r"str", "TEXT")):
            usage = re.sub(rf"<(list\[)?({kind})( range)?\]?>", word, usage)
        usage += "..." if parameter.multiple else ""
        meaning += " Required." if parameter.required else ""
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    if default is not None and default is not False and default != "":
        meaning += f" Default: {parameter.opts[0] if default is True else default}."
    return Parameter(name, usage, meaning)


def parameters_of(command: Any) -> dict[Any, Parameter]:
    context = typer.Context(command, help_option_names=[])
    return {each: described(each, context) for each in command.get_params(context) if not each.hidden}


def argument_usage(argument: Any, name: str) -> str:
    usage = name + ("..." if argument.nargs == -1 else "")
    # `serve` fills in its folder when that is left out, so only the brackets show that it is optional.
    return usage if argument.required and not (argument.metavar or "").startswith("[") else f"[{usage}]"


def parameter_table(parameters: Iterable[Parameter]) -> str:
    return table(["Parameter", "Meaning"], ((f"`{each.usage}`", each.meaning) for each in parameters))


def commands_page() -> list[str]:
    commands = dict(sorted(typer.main.get_command(app).commands.items()))
    parameters = {name: parameters_of(command) for name, command in commands.items()}
    shared: dict[str, Parameter] = {}
    for each, count in Counter(each for own in parameters.values() for each in own.values()).most_common():
        if count >= (SHARED_BY if each.name.startswith("-") else len(commands) / 2):
            shared.setdefault(each.name, each)
    parts = ["# Commands", COMMANDS_INTRO, " · ".join(f"[{name}](#{name})" for name in commands)]
    parts += ["## Shared arguments and options", parameter_table(sorted(shared.values()))]
    for name, command in commands.items():
        own = parameters[name]
        arguments = [argument_usage(key, each.name) for key, each in own.items() if key.param_type_name == "argument"]
        parts += [f"## {name}", f"`{' '.join(['crewlabel', name, *arguments])}`"]
        parts += map(sentence, command.help.split("\n\n"))
        if special := [each for each in own.values() if each not in shared.values()]:
            parts.append(parameter_table(special))
        if options := [f"`{each.name}`" for each in own.values() if each in shared.values() and each.name[0] == "-"]:
            parts.append(f"[Shared options](#shared-arguments-and-options): {', '.join(options)}.")
    return parts


def settings_page() -> list[str]:
    parts = ["# Settings", SETTINGS_INTRO]
    for group in GROUPS:
        rows = [
            (f"`{name}`", as_typed(each.default), f"**{each.title}.** {sentence(each.meaning)}", each.wanted)
            for name, each in SETTINGS.items()
            if each.group == group
        ]
        parts += [f"## {group}", table(["Setting", "Default", "Meaning", "Takes"], rows)]
    return parts


def resolved(schema: Schema, components: Schema) -> Schema:
    """Return the schema that a reference, or an optional value, stands for."""
    if "$ref" in schema:
        return resolved(components[schema["$ref"].rpartition("/")[2]], components)
    kinds = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
    return resolved(kinds[0], components) if len(kinds) == 1 else schema


def outline(schema: Schema, components: Schema, depth: int, *, request: bool) -> str:
    """Return a body's field names in the shape of its JSON, to this depth, or "" for a plain value."""
    schema = resolved(schema, components)
    if "items" in schema:
        inner = outline(schema["items"], components, depth, request=request)
        return inner and f"[{inner}]"
    if request and "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if not (depth and schema.get("properties")):
        return ""
    fields = []
    for name, field in schema["properties"].items():
        mark = "?" if request and name not in schema.get("required", []) else ""
        inner = outline(field, components, depth - 1, request=request)
        fields.append(name + mark + (inner and f": {inner}"))
    return "{" + ", ".join(fields) + "}"


def json_schema(message: Schema, components: Schema) -> Schema:
    """Return the schema of a request's or a reply's body, which is empty unless that is JSON."""
    return resolved(message.get("content", {}).get("application/json", {}).get("schema", {}), components)


def shape(schema: Schema, components: Schema, *, request: bool) -> str:
    """Return a body's outline as code, as deep as stays readable."""
    text = outline(schema, components, 2, request=request)
    if text.count(",") >= MOST_FIELDS:
        text = outline(schema, components, 1, request=request)
    return text and f"`{text}`"


def route_entry(route: str, operation: Schema, components: Schema) -> str:
    about = sentence(operation.get("description", ""))
    query = [
        f"`{each['name']}{'' if each.get('required') else '?'}`"
        for each in operation.get("parameters", [])
        if each["in"] == "query"
    ]
    request = json_schema(operation.get("requestBody", {}), components)
    reply = json_schema(operation["responses"].get("200", {}), components)
    details = {
        "Query": ", ".join(query),
        "Body": shape(request, components, request=True),
        **{f"`{name}`": field.get("description") for name, field in request.get("properties", {}).items()},
        "Reply": shape(reply, components, request=False),
    }
    return "\n".join([f"- **`{route}`** {about}", *(f"  - {name}: {text}" for name, text in details.items() if text)])


def routes_page() -> list[str]:
    openapi = project_app().openapi()
    entries: dict[str | None, list[str]] = {role: [] for role in ROLES}
    for path, methods in sorted(openapi["paths"].items()):
        for method, operation in sorted(methods.items()):
            entry = route_entry(f"{method.upper()} {path}", operation, openapi["components"]["schemas"])
            entries[operation.get("x-role")].append(entry)
    sections = [f"## {ROLES[role]}\n\n" + "\n".join(routes) for role, routes in entries.items() if routes]
    return ["# Routes", ROUTES_INTRO, *sections]


def pages() -> dict[str, str]:
    """Return the text of each page, by its file's name."""
    parts = {"commands.md": commands_page(), "settings.md": settings_page(), "routes.md": routes_page()}
    return {name: "\n\n".join([NOTICE, *each]) + "\n" for name, each in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (REFERENCE / name).write_text(text, encoding="utf-8")
