import pytest

from crewlabel.remedies import worded_for


@pytest.fixture(autouse=True)
def _in_the_commands_words():
    with worded_for("command"):
        yield
