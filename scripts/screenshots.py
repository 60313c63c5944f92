"""Take the docs' screenshots in the Chromium on PATH: the demo's digits and simulated crowd, and a made-up pair."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from crewlabel import Project
from crewlabel.study.clients import invited_crowd
from crewlabel.study.digits import CROWD, create_digits_project
from crewlabel.web.server import serving
from crewlabel.workspace import projects, signing_in
from crewlabel.workspace.storage import open_or_create

IMAGES = Path(__file__).resolve().parents[1] / "docs/img"


PAIR = {
    "prompt": "How do I count the words of a text in Python? Show the three commonest.",
    "a": """Use `Counter` from the standard library:

```python
from collections import Counter

text = "the cat and the dog and the bird"
counts = Counter(text.lower().split())
print(counts.most_common(3))
```

| Word | Count |
|---|--:|
| the | 3 |
| and | 2 |
| cat | 1 |""",
    "b": """It takes **three steps**:

1. Split the text into words.
2. Count each word in a dictionary.
3. Sort the dictionary, and take its first three.

```python
counts = {}
for word in text.split():
    counts[word] = counts.get(word, 0) + 1
print(sorted(counts)[:3])
```""",
}


def shoot(page: Page, name: str) -> None:
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth || image.loading == 'lazy')")
    page.wait_for_timeout(500)
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, truth = create_digits_project(Path(scratch))
        with open_or_create(Path(scratch, "workspace")) as workspace, serving(workspace):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1240, "height": 800})
            page.goto(signing_in.first_link(workspace) or "")
            page.get_by_label("Name").fill("lead")
            page.get_by_label("Password").fill("only for the screenshots")
            page.keyboard.press("Enter")
            page.get_by_role("link", name="New project").click()
            page.locator("#pick-files").set_input_files(sorted(Path(scratch).rglob("*.png"))[:200])
            page.locator("#understood").wait_for()
            page.get_by_label("Classes").fill("0, 1, 2, 3, 4, 5, 6, 7, 8, 9")
            shoot(page, "new-project")

            urls = workspace.links().project(projects.bring_in(workspace, None, folder, "Digits").name)
            with Project.open(folder, on_warning=print) as project:
                project.settings(budget=1000, price=0.02, currency="EUR", target=0.95)
                invited_crowd(project, urls.root, CROWD, truth, pause=0.4, votes_each=50).work()
                project.refit()
            page.goto(urls.owner())
            shoot(page, "overview")
            page.goto(urls.owner("gallery"))
            page.locator("[name=items]").first.check()
            shoot(page, "items")
            page.goto(urls.owner())
            page.get_by_role("button", name="Label some yourself").click()
            page.get_by_role("button", name="Grid").click()
            page.locator(".grid img").nth(11).wait_for()
            page.get_by_role("button", name="Item 1", exact=True).click()
            shoot(page, "labeling")

        project = Project.create(Path(scratch, "Replies"), pd.DataFrame([PAIR]), written=["reason"])
        with project, serving(project.storage):
            page.goto(project.invite("simulated")["link"][0])
            page.locator("#stage table").wait_for()
            shoot(page, "judging")


if __name__ == "__main__":
    main()
