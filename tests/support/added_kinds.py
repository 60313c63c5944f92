"""Kinds of question and a kind of item that the package lacks, written as a contributor would add them."""

import json
from types import MappingProxyType

import numpy as np

from crewlabel.items.base import Part, Recognised, Rendered
from crewlabel.items.text import Text
from crewlabel.questions.multi_label import MultiLabel


class Shortlist(MultiLabel):
    name = keyword = option = "shortlist"
    title = "Up to two of these"
    hint = "up to two classes"
    wanted = "a list of up to two out of"

    def classes_in(self, answer):
        names = super().classes_in(answer)
        return names if names is None or len(names) <= 2 else None

    def json_schema(self, classes):
        return super().json_schema(classes) | {"maxItems": 2}

    def likeliest(self, probabilities):
        ranks = (-probabilities).argsort(axis=1).argsort(axis=1)
        labels = ((probabilities > 0.5) & (ranks < 2)).astype(np.intp)
        return labels, self.confidence_in(labels, probabilities)


class TopTwo(MultiLabel):
    name = keyword = option = "top_two"
    title = "Exactly two of these"
    hint = "exactly two classes"
    wanted = "a list of exactly two out of"
    fewest_classes = 3
    label_actions = MappingProxyType({})
    can_drop = False

    def classes_in(self, answer):
        names = super().classes_in(answer)
        return names if names is None or len(set(names)) == len(names) in (0, 2) else None

    def json_schema(self, classes):
        return super().json_schema(classes) | {"minItems": 2, "maxItems": 2}

    def likeliest(self, probabilities):
        labels = ((-probabilities).argsort(axis=1).argsort(axis=1) < 2).astype(np.intp)
        return labels, self.confidence_in(labels, probabilities)


def shortest_answer(kind, name, classes):
    """Return the classes of the shortest answer that names this class, filled up with those that follow it."""
    start = classes.index(name)
    around = [*classes[start:], *classes[:start]]
    lists = (sorted(around[:count], key=classes.index) for count in range(1, len(classes) + 1))
    return next(names for names in lists if kind.allows(names))


class Letter(Text):
    name = "letter"
    columns = ("subject", "body")

    def in_table(self, table, *, has_texts):
        if None in (places := [table.position([name]) for name in self.columns]):
            return None
        rows = ({name: row[at] for name, at in zip(self.columns, places, strict=True)} for row in table.rows)
        return Recognised(list(map(json.dumps, rows)), places)

    def text(self, content):
        return "Subject: {subject}\n\n{body}".format_map(json.loads(content))

    def render(self, content, longest, features):
        return Rendered(self.text(content), parts=[Part(*own) for own in json.loads(content).items()])
