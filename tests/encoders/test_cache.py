import subprocess
import sys
from pathlib import Path

import pytest

from crewlabel.encoders.cache import cache_folder, cached_file
from crewlabel.errors import CrewlabelError

SLOW_BUILDER = """
import time
from crewlabel.encoders.cache import cached_file

def build():
    print("built")
    time.sleep(0.5)
    return b"graph"

assert cached_file("a.onnx", build).read_bytes() == b"graph"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CREWLABEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_file_is_built_once(folder):
    assert cached_file("a.onnx", lambda: b"first") == folder / "a.onnx"
    assert cached_file("a.onnx", lambda: b"second").read_bytes() == b"first"


@pytest.mark.parametrize("name", ["a.onnx", "a.onnx.sha256"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"firs\xff")])
def test_a_damaged_file_is_built_again(folder, name, damage):
    cached_file("a.onnx", lambda: b"first")
    damage(folder / name)
    assert cached_file("a.onnx", lambda: b"second").read_bytes() == b"second"


def test_of_two_processes_only_one_builds():
    command = [sys.executable, "-c", SLOW_BUILDER]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(process.communicate(timeout=60)[0] for process in processes) == ["", "built\n"]
    assert [process.returncode for process in processes] == [0, 0]


def test_an_unusable_folder_names_the_remedy(folder):
    folder.touch()
    with pytest.raises(CrewlabelError, match="Set CREWLABEL_CACHE"):
        cached_file("a.onnx", lambda: b"graph")


def test_the_default_folder_is_in_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("CREWLABEL_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "crewlabel"
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cache_folder() == tmp_path / ".cache/crewlabel"
