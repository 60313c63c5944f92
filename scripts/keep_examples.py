"""Copy the examples of a release's README and docs to tests/release/examples.txt, where the tests run them.

Run it at each release, with the release's commit: python scripts/keep_examples.py COMMIT
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOR_CONTRIBUTORS = {"docs/architecture.md", "docs/benchmarks.md", "docs/contributing.md"}


def git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def main(revision: str) -> None:
    commit = git("rev-parse", "--short", revision).strip()
    parts = [f"The examples of the release {commit}, copied by scripts/keep_examples.py. Do not edit them."]
    for page in git("ls-tree", "-r", "--name-only", commit, "README.md", "docs").splitlines():
        if page.endswith(".md") and page not in FOR_CONTRIBUTORS:
            blocks = re.findall(r"^```.*?^```", git("show", f"{commit}:{page}"), re.DOTALL | re.MULTILINE)
            parts += [f"=== {page}", *blocks] if blocks else []
    (ROOT / "tests/release/examples.txt").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
