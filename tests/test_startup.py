"""What is imported before the command or the library does anything."""

import subprocess
import sys


def loaded_by(*arguments):
    report = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.stderr.splitlines()}


def test_help_and_the_library_load_only_what_they_need():
    services = {"fastapi", "uvicorn", "sqlalchemy", "onnx", "onnxruntime", "distributed", "s3fs", "matplotlib"}
    assert loaded_by("-m", "crewlabel", "--help") & {*services, "numpy", "pandas", "sklearn", "typer"} == {"typer"}
    assert loaded_by("-c", "from crewlabel import Learner") & {*services, "numpy"} == {"numpy"}
