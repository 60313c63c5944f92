"""The docs say what the code does: the reference is what the code gives, and the examples run."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer
from support.data import texts, true_class, write_photos
from support.labelled import given_class, write_class_folders
from support.ports import free_port
from typer.testing import CliRunner

import crewlabel
from crewlabel.cli import app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(DOCS.rglob("*.md")), ROOT / "README.md", ROOT / "CHANGELOG.md"]
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def read(path):
    return (DOCS / path).read_text(encoding="utf-8")


def examples(text):
    """A page's Python blocks as ("python", code), and each line of its shell blocks as ("sh", words), in order."""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            yield language, code
        else:
            yield from ((language, shlex.split(line, comments=True)) for line in code.splitlines())


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page's examples in a folder with the tutorials' files, and returns what its last command printed.

    A server gets a free port in place of 8000, and stays up until the test ends. TOKEN stands for its owner's token.
    A receiver of webhooks gets one in place of 9000.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for table in DOCS.glob("tutorials/*.csv"):
        shutil.copy(table, tmp_path)

    def serve(words, port):
        command = [sys.executable, "-m", *words, "--port", str(port)]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        return server.stdout.readline().split()[-1]

    def run(page):
        port, names, link, printed = free_port(), {}, "", ""
        text = read(page).replace("127.0.0.1:8000", f"127.0.0.1:{port}")
        for language, example in examples(re.sub(r'(127.0.0.1(?::|", ))9000', rf"\g<1>{free_port()}", text)):
            if language == "python":
                exec(example, names)
            elif example[:2] == ["crewlabel", "serve"]:
                link = serve(example, port)
            elif example[0] == "crewlabel":
                result = CliRunner().invoke(app, example[1:], catch_exceptions=False)
                assert result.exit_code == 0, (example, result.output)
                printed = result.stdout
            elif example[0] == "export":
                name, value = example[1].split("=")
                monkeypatch.setenv(name, link.rpartition("/")[2] if value == "TOKEN" else value)
            else:
                assert example[0] == "curl"
                subprocess.run(example, check=True, capture_output=True)
        return printed

    with ExitStack() as stack:
        yield run


def test_the_reference_is_what_the_code_gives():
    written = runpy.run_path(ROOT / "scripts/write_reference.py")["pages"]()
    committed = {path.name: read(path) for path in DOCS.glob("reference/*")}
    assert committed == written, "Run scripts/write_reference.py, and commit what it writes."


def test_every_public_name_is_documented():
    assert [name for name in crewlabel.__all__ if not re.search(rf"`(crewlabel\.)?{name}`", read("python.md"))] == []


def test_every_method_of_project_is_documented():
    section = read("python.md").split("## `Project`")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE))
    documented = set(re.findall(r"`(?:Project\.)?(\w+)\(", first_cells))
    internal = {"call", "send", "storage"}  # for the command and the pages
    public = {name for name in dir(crewlabel.Project) if not name.startswith("_")} - internal
    assert documented == public, "Each method needs a line in the tables of docs/python.md"


def test_the_code_on_the_contributing_page_is_in_the_files_that_it_names():
    blocks = re.findall(r"```python\n# (\S+)\n(.*?)```", read("contributing.md"), re.DOTALL)
    assert blocks
    assert [file for file, code in blocks if code not in read(ROOT / "src/crewlabel" / file)] == []


def test_the_readme_ends_in_labels(follow):
    follow("../README.md")
    assert Path("labels.csv").read_text().splitlines()[1].startswith("t01,delivery,")


@pytest.mark.slow
def test_the_engineer_gets_a_classifier(follow):
    follow("tutorials/engineer.md")
    assert crewlabel.load_model("model.npz").question == "label"


@pytest.mark.slow
def test_a_stream_of_tickets_goes_through_a_week(follow):
    follow("tutorials/week.md")
    assert "jobs" in Path("model.card.md").read_text()


def test_the_researcher_gets_a_certificate_that_matches_the_labels(follow):
    assert "holds exactly the labels" in follow("tutorials/researcher.md")


def test_the_host_gets_a_backup_that_restores(follow):
    assert "ann" in follow("tutorials/host.md")


def test_judging_ends_in_preferences_and_a_class(follow):
    follow("judging.md")
    with crewlabel.Project.open("job") as project:
        assert project.labels("kind of reason")["label"][0] == "wrong fact"
    assert '"chosen": "56", "rejected": "54"' in Path("preferences.jsonl").read_text()


@pytest.mark.slow
def test_a_data_set_is_cleaned(follow, tmp_path):
    write_class_folders(tmp_path / "pets", 30)
    texts(60).assign(intent=list(map(given_class, range(60)))).to_csv("tickets.csv", index=False)
    follow("cleaning.md")
    assert Path("changes.csv").read_text().splitlines()[1].startswith("i000,dog,cat,")
    assert Path("tickets-checked.csv").read_text() == Path("tickets-fixed.csv").read_text()


def test_the_python_examples_run(follow):
    follow("python.md")
    assert Path("certificate.html").exists()


@pytest.mark.slow
def test_the_guide_takes_photos_to_predictions(follow, tmp_path):
    names = [path.name for path in write_photos(tmp_path / "photos", 9).iterdir()]
    write_photos(tmp_path / "new-photos", 1)
    votes = [f"{item},{labeler},{true_class(item)}\n" for item in names for labeler in ("ann", "bob", "cy")]
    Path("votes.csv").write_text("item,labeler,label\n" + "".join(votes))
    follow("guide.md")
    assert Path("predicted.csv").read_text().splitlines()[1].startswith("i000.jpg,cat,")


@pytest.mark.parametrize("name", ["owner.md", "labeler.md", "host.md"])
def test_the_pages_have_the_words_that_a_tutorial_gives_in_bold(name):
    package = Path(crewlabel.__file__).parent
    patterns = ("web/**/*.html", "web/owner/*.py", "project/settings/*.py")
    sources = "".join(read(path) for pattern in patterns for path in package.glob(pattern))
    words = re.findall(r"\*\*(.*?)\*\*", read(f"tutorials/{name}"))
    assert words
    assert [each for each in words if each not in sources] == []


def test_every_command_in_an_example_parses():
    commands = typer.main.get_command(app).commands
    for path in PAGES:
        for language, example in examples(read(path)):
            if language == "sh" and example[:1] == ["crewlabel"]:
                commands[example[1]].make_context(example[1], example[2:])


@each_page
def test_the_source_files_that_a_page_names_exist(path):
    """A path starts from the repository or from the package. A benchmark may be named by its file alone."""
    bases = (ROOT, ROOT / "src/crewlabel", ROOT / "benchmarks")
    # A colon follows only the reader's own file, as in mine.py:Mine.
    files = re.findall(r"[\w./-]+\.(?:py|js|txt|toml)(?![\w:])", read(path))
    assert [file for file in files if not any((base / file).is_file() for base in bases)] == []


@each_page
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(path)):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
