import re
from pathlib import Path

import pytest
import typer

from crewlabel.cli import app
from crewlabel.project.rules import SETTINGS
from crewlabel.web.app import create_app

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = typer.main.get_command(app).commands


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_documented(name):
    section = page("commands.md").split(f"## `crewlabel {name}")[1].split("\n## ")[0]
    section += page("formats.md").split("## Tables")[1].split("###")[0]
    options = [option for parameter in COMMANDS[name].params for option in parameter.opts if option.startswith("-")]
    assert [option for option in options if f"`{option}" not in section] == []


def test_every_setting_is_documented():
    assert [name for name in SETTINGS if f"`{name}`" not in page("commands.md")] == []


def test_every_route_is_documented():
    paths = create_app(project=None).openapi()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes == set(re.findall(r"^\| `([A-Z]+ /\S+)`", page("http.md"), re.MULTILINE))


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, names = re.findall(r"```python\n(.*?)```", page("python.md"), re.DOTALL), {}
    assert examples
    for example in examples:
        exec(example, names)


@pytest.mark.parametrize("path", [*sorted(DOCS.glob("*.md")), DOCS.parent / "README.md"], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
