"""What keeps people from using a page."""

from axe_playwright_python.sync_playwright import Axe

# The innermost element that makes the page wider than the window.
TOO_WIDE = """document.documentElement.scrollWidth <= innerWidth ? [] : ['too wide', [...document.querySelectorAll('*')]
    .findLast((each) => each.getBoundingClientRect().left + each.scrollWidth > innerWidth)?.outerHTML.slice(0, 80)]"""
# The visible controls that Tab does not reach, or that hide where the focus is.
UNREACHABLE = """[...document.querySelectorAll('a, button, input, select, textarea, summary')]
    .filter((each) => each.checkVisibility() && !each.disabled && each.tabIndex < 0).length"""


def faults(page):
    found = [
        (each["id"], [node["target"] for node in each["nodes"]][:3])
        for each in Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
        if each["impact"] in ("serious", "critical")
    ]
    return found + page.evaluate(TOO_WIDE) + ["unreachable"] * page.evaluate(UNREACHABLE)
