"""What the source may not spell out, because one module owns it."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import crewlabel
from crewlabel.errors import InputError
from crewlabel.remedies import REMEDIES, remedy, worded_for

PACKAGE = Path(crewlabel.__file__).parent
OPTION_OR_COMMAND = re.compile(r"(?<![\w-])--[a-z]{3}|`crewlabel [a-z]")


def texts_in(path):
    """The strings of a module, apart from docstrings."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [
        n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in docstrings and type(n.value) is str
    ]


def pages_and_scripts():
    return [path for pattern in ("*.html", "*.js") for path in (PACKAGE / "web").rglob(pattern)]


def test_only_the_command_names_its_options():
    modules = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "cli" and path.name != "remedies.py"]
    texts = [text for path in modules for text in texts_in(path)]
    texts += [path.read_text(encoding="utf-8") for path in pages_and_scripts()]
    texts += [text for each in REMEDIES.values() for text in (each.python, each.web)]
    assert len(texts) > 3000
    assert [text for text in texts if OPTION_OR_COMMAND.search(text)] == []


def test_every_remedy_is_used():
    texts = {text for path in PACKAGE.rglob("*.py") if path.name != "remedies.py" for text in texts_in(path)}
    assert REMEDIES.keys() - texts == set()


@pytest.mark.parametrize("code", REMEDIES)
def test_each_front_end_words_a_remedy_from_the_same_details(code):
    details = {name: "x" for _, name, _, _ in Formatter().parse(REMEDIES[code].command) if name}
    for front_end in ("command", "python", "web"):
        with worded_for(front_end):
            error = InputError("It is so.", code=code, **details)
            assert (str(error), error.cause) == (f"It is so. {remedy(code, **details)}", "It is so.")


def test_only_urls_builds_addresses():
    from_the_root = re.compile(r"""(^|["'`])/(api|owner|static|join|crowd|label|healthz|metrics)(?![\w-])""")
    declares_routes = PACKAGE / "web/owner/joining.py"  # its /join lies below a router's prefix
    modules = [path for path in PACKAGE.rglob("*.py") if path.name != "urls.py" and path != declares_routes]
    texts = [text for path in modules for text in texts_in(path)]
    texts += [line for path in pages_and_scripts() for line in path.read_text(encoding="utf-8").splitlines()]
    assert [text for text in texts if from_the_root.search(text)] == []
