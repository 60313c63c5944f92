"""What cannot be undone asks a person at the terminal first, and tells a script what it did."""

import shlex

import pytest
from support.crew import live_votes
from support.stored import everything
from typer.testing import CliRunner

from crewlabel.cli import app, terminal, votes
from crewlabel.errors import InputError
from crewlabel.project.labelers import crowd_link
from crewlabel.project.labelers.invitations import identify, invite, revoke


def test_a_script_is_told_of_an_ended_link_and_can_leave_known_names_alone(invoke, project_maker):
    project = project_maker(3)
    ann, _ = invite(project, ["ann", "gone"])
    revoke(project, ["gone"])
    assert invoke("invite project0 ann gone cy --only-new").stdout.split()[::2] == ["cy"]
    assert identify(project, ann.token)
    said = invoke("invite project0 ann gone").stderr
    assert (
        "ann has a link already. A new link ends the old one.\ngone was revoked. A new link lets them back in." in said
    )


@pytest.mark.parametrize(
    "line",
    ["invite project0 ann", "crowd project0", "classes project0 --merge cat dog", "import project0 t.csv --trusted"],
)
def test_at_a_terminal_a_no_changes_nothing(project_maker, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    for module in (terminal, votes):
        monkeypatch.setattr(module, "can_ask", lambda: True, raising=False)
    (tmp_path / "t.csv").write_text("item,labeler,label\ni000,ann,cat\ni001,bob,dog\n")
    invite(project := project_maker(3), ["ann"])
    crowd_link.open_link(project)
    before = everything(project)
    assert (CliRunner().invoke(app, shlex.split(line), input="n\n").exit_code, everything(project)) == (1, before)
    assert (CliRunner().invoke(app, shlex.split(line), input="y\n").exit_code, everything(project) != before) == (
        0,
        True,
    )


def test_an_import_is_undone_by_command(invoke, project_maker, tmp_path):
    project = project_maker(3)
    (tmp_path / "t.csv").write_text("item,labeler,label\ni000,ann,cat\ni001,bob,dog\n")
    with pytest.raises(InputError, match=r"looks like votes.*add --yes"):
        invoke("import project0 t.csv --trusted")
    undo = invoke("import project0 t.csv").stderr.partition("To take it back: crewlabel ")[2]
    assert "2 votes from t.csv (undone)" in invoke(undo).stdout
    assert live_votes(project) == []
