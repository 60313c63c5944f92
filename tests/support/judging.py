"""Conversations and pairs to judge, and a labeler who reads what they are shown."""

import pandas as pd

from crewlabel.project.items.showing import render_item
from crewlabel.project.labelers import labeling

TOPICS = ["tides", "bread", "taxes", "chess", "owls", "glass", "rivers", "opera", "yeast", "comets"]
GOOD, POOR = "Here is a careful and correct explanation of", "Sorry, I have no idea about"


def chat(*texts):
    """Messages in which the user and the assistant take turns."""
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def better_side(item):
    return "a" if int(item[1:]) % 3 else "b"


def pairs(count, *, as_chats=False):
    """Pairs p000 and so on. The reply that starts with GOOD is the `better_side`, and either may be the longer."""
    rows = []
    for number in range(count):
        item, topic = f"p{number:03}", f"{TOPICS[number % 10]}, part {number}"
        good, poor = f"{GOOD} {topic}.", f"{POOR} {topic}." + " Ask somebody else, please." * (number % 2)
        a, b = (good, poor) if better_side(item) == "a" else (poor, good)
        prompt, authors = f"Explain {topic}.", {"a_from": "model-north", "b_from": "model-south"}
        sides = {"a": chat(prompt, a), "b": chat(prompt, b)} if as_chats else {"prompt": prompt, "a": a, "b": b}
        rows.append({"item": item, **sides, **authors})
    return pd.DataFrame(rows)


def mirrored(table):
    return table.rename(columns={"a": "b", "b": "a", "a_from": "b_from", "b_from": "a_from"})


def seen_as_better(parts):
    return next(part.side.lower() for part in parts if str(part.body).startswith(GOOD))


def judge(storage, labeler, count, answer=lambda parts: {"label": seen_as_better(parts)}):
    """Vote on some items by what is shown of them, and return those answers by the items' keys."""
    given = {}
    for lease in labeling.claim(storage, labeler, count).leases:
        given[lease.key] = answer(render_item(storage, labeler, lease.key).parts)
        labeling.submit(storage, labeler, lease.name, given[lease.key])
    return given
