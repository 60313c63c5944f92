"""Votes with a row per labeler and a column per item, as Google Forms, Qualtrics and LimeSurvey write them."""

import re
from collections import Counter
from dataclasses import replace

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import MISSING
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import COLUMN_NAMES, ITEM_COLUMNS
from crewlabel.formats.tables.table import Table, plain_name
from crewlabel.formats.tools.matching import looks_like_file
from crewlabel.formats.votes.answer_columns import answers_in, columns_of_classes, question_of
from crewlabel.formats.votes.layout import Found, Known, Layout

# Names are compared without their underscores, since the tools write them with and without spaces.
_MARKS = {"timestamp", "submitdate", "datesubmitted", "startdate", "responseid", "lastpage", "startlanguage"}
_TOOL_MARKS = _MARKS - {"timestamp"}
_RESPONDENTS = ("prolificpid", "participant", "participantid", "respondent", "respondentid")
_PEOPLE = (
    *(name.replace("_", "") for name in COLUMN_NAMES["labeler"]),
    *_RESPONDENTS,
    *("responseid", "emailaddress", "email"),
    *("name", "id"),
)
_OTHER_COLUMNS = {
    *("enddate", "status", "ipaddress", "progress", "duration(inseconds)", "finished", "recordeddate", "score"),
    *("recipientlastname", "recipientfirstname", "recipientemail", "externalreference", "externaldatareference"),
    *("locationlatitude", "locationlongitude", "distributionchannel", "userlanguage", "seed", "datestamp", "ipaddr"),
    *("refurl", "token", "interviewtime", "totalscore", "starttime", "completiontime"),
}
_LIKE_AN_ITEM = re.compile(
    r".*\?.*|.*\[.+\]|(q|qid|item|image|img|question|stimulus)[ _]?\d+([_.]\d+)?", re.IGNORECASE | re.DOTALL
)
_ADDED_BY_TOOL = re.compile(
    r"(\[(score|feedback|comment|other)\]|(first|last) click|page submit|click count|_text|_do)$", re.IGNORECASE
)
_ABOUT_PERSON = re.compile(
    r"\b(consent|agree to|attention|gender|age|how old|education|prolific|your name|feedback)\b", re.IGNORECASE
)
_TRIALS = ("Survey Preview", "Survey Test", "Spam", "1", "2", "8")  # Qualtrics' statuses, as words and as numbers
_MOMENT = re.compile(r"\d+[-/.]\d+[-/.]\d+,? \d+[:.]\d.*|\d{4}-\d\d-\d\dT.*")


def _names(table: Table) -> list[str]:
    return [plain_name(cell).replace("_", "") for cell in table.header]


def _fits(table: Table, known: Known) -> bool:
    names = _names(table)
    has_items = any(plain_name(cell) in ITEM_COLUMNS and plain_name(cell) != "id" for cell in table.header)
    if has_items or not table.rows or table.position(COLUMN_NAMES["label"]) is not None:
        return False
    like_items = sum(
        bool(_LIKE_AN_ITEM.fullmatch(cell)) or looks_like_file(cell) or cell in (known.texts or ())
        for cell in table.header
    )
    # Google Forms names its first column in the owner's language.
    is_marked = bool(_MARKS.intersection(names) or _MOMENT.fullmatch(table.rows[0][0]))
    has_people = table.position(COLUMN_NAMES["labeler"]) is not None and "id" not in names
    has_people |= not set(_RESPONDENTS).isdisjoint(names)
    if "id" in names and not _TOOL_MARKS.intersection(names):
        is_marked = False
    has_files = "id" in names and all(map(looks_like_file, table.cells(names.index("id"))))
    if has_files or not (is_marked or has_people or 2 * like_items > len(names)):
        return False
    body, _ = _without_extra_headers(table)
    places = columns_of_classes(answers_in(body, _candidates(body), known), known)
    if len(places) < 2 or (
        not _TOOL_MARKS.intersection(names) and any(_names_items(body, at) for at in _candidates(body))
    ):
        return False
    is_sure = any(looks_like_file(table.header[at]) or table.header[at] in (known.texts or ()) for at in places)
    if id_position(table) is not None and not (
        is_sure or _TOOL_MARKS.intersection(names) or len(places) > len(body.rows)
    ):
        if known.texts is not None and known.texts.keys() >= set(table.cells(id_position(table) or 0)):
            return False
        raise InputError(f"In {table.path}, the rows could be items or labelers.", code="ambiguous_layout")
    return True


def _names_items(table: Table, place: int) -> bool:
    """Return whether a column seems to name an item in each row, by a file or under a name such as tweet_id."""
    return bool(re.fullmatch(r"\w+_id", plain_name(table.header[place]))) or all(
        map(looks_like_file, table.cells(place))
    )


def _without_extra_headers(table: Table) -> tuple[Table, list[str]]:
    """Return the table without the further header rows that Qualtrics writes, and each column's full title."""
    ids = next((row for row in range(min(2, len(table.rows))) if '"ImportId"' in table.rows[row][0]), None)
    titles = [plain_name(cell).replace("_", "") for cell in table.rows[0]]
    extra = 1 if ids is None and _MARKS.intersection(titles) else 0 if ids is None else ids + 1
    return replace(table, rows=table.rows[extra:], lines=table.lines[extra:]), table.rows[0] if extra else table.header


def _candidates(table: Table) -> list[int]:
    known = (*_MARKS, *_PEOPLE, *_OTHER_COLUMNS)
    return [
        at
        for at, name in enumerate(_names(table))
        if name and name not in known and not _ADDED_BY_TOOL.search(table.header[at])
    ]


def _read(table: Table, known: Known) -> Found:
    table, titles = _without_extra_headers(table) if table.rows else (table, table.header)
    names, answers = _names(table), answers_in(table, _candidates(table), known)
    items = _items(table, titles, list(answers), known)
    personal = {at for at in answers if _ABOUT_PERSON.search(f"{table.header[at]} {titles[at]}".replace("_", " "))}
    if 2 * len(personal) >= len(answers):  # then that is what the survey is about
        personal.clear()
    places = list(items) or columns_of_classes({at: own for at, own in answers.items() if at not in personal}, known)
    looped = {match[1] for at in places if (match := re.fullmatch(r"\d+_(Q.+)", table.header[at]))}
    if len(looped) > 1 and len(known.classes) < 2:  # Qualtrics' loop and merge
        raise InputError(
            f"In {table.path}, each item has the questions {listing(sorted(looped))}.", code="mixed_columns"
        )
    questions = question_of(table, {place: answers[place] for place in places}, known)
    repeats = Counter[str]()
    for place in places:
        repeats[name := table.header[place].strip()] += 1
        items.setdefault(place, name if repeats[name] == 1 else f"{name} ({repeats[name]})")
    filled = [names.index(name) for name in _PEOPLE if name in names and all(table.cells(names.index(name)))]
    # People share first names, and Microsoft Forms calls everybody anonymous. A labeler's id may well come twice.
    telling = (
        at
        for at in filled
        if names[at] not in ("name", "email", "emailaddress") or len(set(table.cells(at))) == len(table.rows)
    )
    who = next(telling, None)
    people = [str(number) for number in range(1, len(table.rows) + 1)] if who is None else table.cells(who)
    status = ("responseid" in names and table.column(["status"])) or [""] * len(people)
    missing = MISSING - known.every_class
    rows = [
        (line, items[place], person, row[place], questions[place], own not in _TRIALS)
        for line, row, person, own in zip(table.lines, table.rows, people, status, strict=True)
        for place in places
        if row[place].strip() not in missing
    ]
    votes = pd.DataFrame(rows, columns=["line", "item", "labeler", "label", "question", "counted"])
    warnings = []
    if unused := [table.header[place] for place in answers if place not in places]:
        warnings.append(f"Took no votes from the columns {listing(unused, 20)}.")
    if trials := votes["line"][~votes["counted"].astype(bool)].unique().tolist():
        warnings.append(f"Lines {listing(trials)} are previews, tests or spam, and do not count.")
    columns = {
        "item": listing(table.header[place] for place in places),
        "labeler": "the rows' numbers" if who is None else repr(table.name_at(who)),
    }
    return Found(
        votes, columns, warnings, len(people) - votes["line"].nunique(), numbered=who is None or names[who] == "id"
    )


def _items(table: Table, titles: list[str], places: list[int], known: Known) -> dict[int, str]:
    """Return the item of each column that names one of the known ones: as a whole, in brackets, or by a file's name."""
    found = {}
    for place in places if known.texts is not None else ():
        whole = [table.header[place].strip(), titles[place].strip()]
        parts = [
            part for text in whole for part in re.findall(r"(?<=\[).+?(?=\])|(?<= - ).+|[^\s\"'(\[]+\.\w{2,5}", text)
        ]
        if matches := next(filter(None, map(known.matcher.matches, [*whole, *parts])), None):
            if len(matches) > 1:
                complaint = f"In {table.path}, {whole[1][:100]!r} could be any of the items {listing(matches)}."
                raise InputError(f"{complaint} Name the column by its item's id.")
            found[place] = matches[0]
    return found


LAYOUT = Layout("a survey, with a row per labeler and a column per item", _fits, _read)
