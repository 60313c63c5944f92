"""Programs also rely on the types and defaults in signatures.txt. A line may be added to it, but never taken out.

Each alternative of a union has a line of its own, so accepting or giving one more type only adds a line.
"""

import dataclasses
import inspect
import types
import typing
from pathlib import Path

import typer

import crewlabel
from crewlabel.cli import app
from crewlabel.web.app import create_app

PINNED = Path(__file__).with_name("signatures.txt")


def alternatives(hint):
    """Name each type that a hint allows, without the modules, which are internal and may move."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        names = [name for each in arguments for name in alternatives(each)]
        return [name for name in names if "array" not in names or name not in ("complex", "bytes")]  # of ArrayLike
    if origin is typing.Annotated:
        return alternatives(arguments[0])
    if origin is typing.Literal:
        return list(map(repr, arguments))
    if dataclasses.is_dataclass(hint):
        return ["object"]
    if "numpy" in f"{hint!r}{getattr(hint, '__module__', '')}" or getattr(hint, "__name__", "").startswith("_"):
        return ["array"]  # NumPy spells its types anew with each version
    name = getattr(origin or hint, "__name__", "Callable" if isinstance(hint, list) else str(hint))
    inner = ", ".join("|".join(dict.fromkeys(alternatives(each))) for each in arguments if not isinstance(each, list))
    return [f"{name}[{inner}]" if inner else name]


def results(hint, path):
    """The types of a result, and those of the fields of every dataclass in it."""
    yield from (f"{path}: {name}" for name in alternatives(hint))
    yield from fields(hint, path)


def fields(hint, path):
    if dataclasses.is_dataclass(hint) and hint.__name__ not in crewlabel.__all__:
        for name, own in typing.get_type_hints(hint).items():
            yield from results(own, f"{path}.{name}")
    for each in typing.get_args(hint):
        yield from fields(each, path)


def signature(name, function):
    hints = {key: _resolved(value, function) for key, value in function.__annotations__.items()}
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name in hints:
            position = f" #{place}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
            default = "" if each.default is each.empty else f" = {each.default!r}"
            yield f"python {name}({each.name}{position}{default})"
            yield from (f"python {name}({each.name}: {own})" for own in alternatives(hints[each.name]))
    yield from results(hints["return"], f"python {name}()")


def _resolved(hint, function):
    """A hint in quotes may subscript a class that only type checkers can, such as pandas' Series."""
    return eval(hint.replace("Series[Any]", "Series"), function.__globals__) if isinstance(hint, str) else hint


def python_types():
    for name in crewlabel.__all__:
        value = getattr(crewlabel, name)
        if inspect.isfunction(value):
            yield from signature(name, value)
            continue
        if dataclasses.is_dataclass(value):
            for each in dataclasses.fields(value):
                yield from results(each.type, f"python {name}.{each.name}") if each.name[0] != "_" else ()
        for key, method in inspect.getmembers(value, inspect.isfunction):
            is_public = key[0] != "_" or (key == "__init__" and not dataclasses.is_dataclass(value))
            if is_public and method.__module__.startswith("crewlabel"):
                yield from signature(f"{name}.{key}", method)


def command_types():
    for name, command in typer.main.get_command(app).commands.items():
        for place, each in enumerate(command.params):
            option = each.opts[0] if each.opts[0].startswith("-") else f"#{place}"
            hint = typing.get_type_hints(inspect.unwrap(command.callback))[each.name]
            yield from (f"command {name} {option}: {own}" for own in alternatives(hint))


def schema_types(schema, known, path, *, is_reply):
    if "$ref" in schema:
        yield from schema_types(known[schema["$ref"].rpartition("/")[2]], known, path, is_reply=is_reply)
    if "type" in schema:
        yield from (
            (f"{path}: {each}" for each in map(repr, schema["enum"]))
            if "enum" in schema
            else [f"{path}: {schema['type']}"]
        )
    if "default" in schema:
        yield f"{path} = {schema['default']!r}"
    parts = [(part, "") for part in schema.get("anyOf", ())]
    parts += [(schema.get("items"), "[]"), (schema.get("additionalProperties"), ".*")]
    parts += [(part, f".{name}") for name, part in schema.get("properties", {}).items()]
    for part, step in parts:
        if isinstance(part, dict):
            yield from schema_types(part, known, path + step, is_reply=is_reply)
    for name in schema.get("properties", {}):
        if (name in schema.get("required", ())) == is_reply:
            yield f"{path}.{name} is {'always there' if is_reply else 'optional'}"


def route_types():
    description = create_app(project=None).openapi()
    known = description["components"]["schemas"]
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            route = f"route {method.upper()} {path}"
            for each in operation.get("parameters", ()):
                yield from schema_types(each["schema"], known, f"{route} ?{each['name']}", is_reply=False)
            (status, reply), *_ = operation["responses"].items()
            yield f"{route} answers {status}"
            for side, part in (("takes", operation.get("requestBody", {})), ("gives", reply)):
                schema = part.get("content", {}).get("application/json", {}).get("schema", {})
                yield from schema_types(schema, known, f"{route} {side} ", is_reply=side == "gives")


def test_the_types_and_defaults_are_the_pinned_ones():
    found = {*python_types(), *command_types(), *route_types()}
    pinned = set(PINNED.read_text(encoding="utf-8").splitlines())
    assert sorted(pinned - found) == [], "Released programs rely on these."
    assert not found - pinned, "Add to signatures.txt:\n" + "\n".join(sorted(found - pinned))
