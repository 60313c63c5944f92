"""Pairs with one good reply each, and a mock judge that finds it."""

import pandas as pd

from support.chat_server import sides_in, verdict


def winners(count):
    return {f"p{number:03}": "ab"[number % 2] for number in range(count)}


def pairs(count):
    rows = []
    for number, (name, side) in enumerate(winners(count).items()):
        replies = [f"A good reply to {name}.", f"A poor reply to {name}." + " And more." * (number % 3)]
        a, b = replies if side == "a" else replies[::-1]
        rows.append(
            {"item": name, "prompt": f"Question {number}?", "a": a, "b": b, "a_from": "ada", "b_from": "babbage"}
        )
    return pd.DataFrame(rows)


def by_quality(request):
    side = "a" if "good" in sides_in(request)[0] else "b"
    return verdict(side, f"{side.upper()} is the good one.")
