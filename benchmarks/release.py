"""The first release's source, taken from git, for benchmarks that run it beside today's."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "14d2443"


def unpacked_release(folder: Path, commit: str = RELEASE) -> Path:
    """Unpack a commit's source in a folder, and return the place to import it from."""
    root = Path(__file__).resolve().parents[1]
    archive = subprocess.run(["git", "archive", commit, "src"], cwd=root, check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "src"


@contextmanager
def importing_from(source: Path) -> Iterator[None]:
    """Have the processes that start in this block import crewlabel from `source`."""
    before = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = str(source)
    try:
        yield
    finally:
        os.environ["PYTHONPATH"] = before
