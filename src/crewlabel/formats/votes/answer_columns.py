"""Telling which columns of a table hold answers to the same question, where each is a labeler or an item."""

import re
from collections import Counter
from collections.abc import Sequence

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import MISSING
from crewlabel.formats.tables.table import Table
from crewlabel.formats.votes.layout import Known
from crewlabel.formats.votes.spelling import class_key

Answers = dict[int, Counter[str]]  # by a column's position, how often it gives each answer


def answers_in(table: Table, places: Sequence[int], known: Known) -> Answers:
    """Count the answers in those of these columns that have any. Each part of a list counts as one."""
    missing, found = MISSING - known.every_class, {}
    for place in places:
        own = Counter[str]()
        for cell, count in Counter(table.cells(place)).items():
            if cell.strip() not in missing:
                for part in [cell] if cell in known.every_class else re.split("[|;,\n]", cell):
                    own[class_key(part.strip("[]'\" "))] += count
        if own:
            found[place] = own
    return found


def columns_of_classes(answers: Answers, known: Known) -> list[int]:
    """Return the columns in which at least half of the answers are classes, or else occur in another column too."""
    classes = set(map(class_key, known.every_class))
    shared = {answer for answer, count in Counter(a for own in answers.values() for a in own).items() if count > 1}
    for usual in (classes, shared):
        if found := [at for at, own in answers.items() if 2 * sum(own[a] for a in own.keys() & usual) >= own.total()]:
            return found
    return []


def question_of(table: Table, answers: Answers, known: Known) -> dict[int, str]:
    """Return the question that each column answers, which is empty unless a project has several.

    Without those, refuse columns that fall into groups with different answers.
    """
    if len(known.classes) > 1:
        keys = {name: set(map(class_key, classes)) for name, classes in known.classes.items()}
        fitting = {at: [name for name, own in keys.items() if own >= given.keys()] for at, given in answers.items()}
        return {at: names[0] if len(names) == 1 else "" for at, names in fitting.items()}
    groups: list[tuple[set[str], list[int]]] = []
    for place, own in answers.items():
        joined = [group for group in groups if not group[0].isdisjoint(own)]
        groups = [group for group in groups if group[0].isdisjoint(own)]
        groups.append((set(own).union(*(g[0] for g in joined)), sorted([place, *(at for g in joined for at in g[1])])))
    varied = [[table.header[at] for at in places] for given, places in groups if len(given) > 1 and len(places) > 1]
    if len(varied) > 1 and not known.classes:
        raise InputError(
            f"In {table.path}, the columns {listing(varied[0], 3)} seem to answer another question "
            f"than {listing(varied[1], 3)}.",
            code="mixed_columns",
        )
    return dict.fromkeys(answers, "")
