"""Remedies that depend on the front end: the command names its options, Python its arguments, and a page neither.

Like a locale, the front end is set once for a command or a request, and messages are worded for it as they are made.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

FrontEnd = Literal["command", "python", "web"]


class Remedy(NamedTuple):
    """One remedy in each front end's terms. Braces take an error's details."""

    command: str
    python: str
    web: str


REMEDIES = {
    "no_token": Remedy(
        "Put the token in CREWLABEL_TOKEN, or give the whole link.",
        "Give both, or the whole link.",
        "Open the whole link.",
    ),
    # Reading tables
    "ambiguous_column": Remedy(
        "Choose one with --column {role}=NAME.",
        "Choose one with columns={{'{role}': NAME}}.",
        "Choose the column for the {role} in the preview.",
    ),
    "missing_column": Remedy(
        "If yours has another name, give --column {role}=NAME.",
        "If yours has another name, give columns={{'{role}': NAME}}.",
        "If yours has another name, choose it in the preview.",
    ),
    "unknown_column": Remedy(
        "Correct the option, or leave it out.", "Correct the argument, or leave it out.", "Correct it in the preview."
    ),
    "overwrite_cells": Remedy(
        "--overwrite replaces them.",
        "overwrite=True replaces them.",
        "To replace them, tick “Overwrite cells that differ” before you add the table.",
    ),
    "show_columns": Remedy(
        "If the answer depends on those, show them with --show-column NAME, or later with `crewlabel columns`.",
        "If the answer depends on those, show them with `show_columns`.",
        "If the answer depends on those, show them under Settings, Columns.",
    ),
    "ambiguous_item": Remedy(
        "Add their ids to the file, and give --column item=NAME.",
        "Add their ids to the file, and give columns={{'item': NAME}}.",
        "Add their ids to the file, in a column named item.",
    ),
    "unused_text": Remedy(
        "If labelers are to read {column!r}, name it with --column text=NAME.",
        "If labelers are to read {column!r}, give columns={{'text': {column!r}}}.",
        "If labelers are to read {column!r}, choose it as the text in the preview.",
    ),
    "ambiguous_sheet": Remedy("Choose one with --sheet.", "Choose one with sheet=NAME.", "Choose one in the preview."),
    "unknown_encoding": Remedy(
        "Save it as CSV in UTF-8, or name its encoding with --encoding.",
        "Save it as CSV in UTF-8, or name its encoding with encoding=NAME.",
        "Save it as CSV in UTF-8.",
    ),
    "guessed_encoding": Remedy(
        "--encoding names another.", "encoding=NAME names another.", "If letters look wrong, save it in UTF-8."
    ),
    "ambiguous_decimal": Remedy(
        "Give --decimal , or --decimal .",
        "Give decimal=',' or decimal='.'.",
        "Save the numbers with a decimal point, and without marks for thousands.",
    ),
    "unguarded_cells": Remedy("--raw keeps it.", "raw=True keeps it.", "Excel and Parquet files keep it."),
    "split_labels": Remedy(
        "--raw keeps them whole.", "raw=True keeps them whole.", "A class of that name keeps one whole."
    ),
    "many_dropped": Remedy(
        "If that is meant, give --allow-drops. If these are other people, name them with --labeler.",
        "If that is meant, give allow_drops=True. If these are other people, name them with labeler=NAME.",
        "If that is meant, allow it in the preview. If these are other people, name them there.",
    ),
    "other_nameless": Remedy(
        "If these are another crowd's, name it with --labeler. If they replace those, undo that import first.",
        "If these are another crowd's, name it with labeler=NAME. If they replace those, undo that import first.",
        "If these are another crowd's, name it in the preview. If they replace those, undo that import first.",
    ),
    "votes_as_labels": Remedy(
        "If so, add --yes. If not, leave --trusted out.",
        "If so, give confirmed=True. If not, leave `trusted` out.",
        "If so, confirm it. If not, import it as votes.",
    ),
    # Items and features
    "add_items": Remedy(
        "`crewlabel add` adds more.", "`Project.add` adds more.", "More can be added on the page Import."
    ),
    "features_needed": Remedy(
        "Give them with --features, or as numeric columns.",
        "Give them as `features`, or as numeric columns.",
        "Send them as a .npy file, or as numeric columns.",
    ),
    "features_unwanted": Remedy(
        "Give the items without --features.",
        "Give the items without `features`.",
        "Send the items without a .npy file or numeric columns.",
    ),
    "features_and_encoder": Remedy(
        "Give either --features or --encoder.", "Give either `features` or `encoder`.", "Choose one of them."
    ),
    "wrong_encoder": Remedy("Leave --encoder out.", "Leave `encoder` out.", "Choose another encoder."),
    "files_by_address": Remedy(
        "Download them, and give their folder. To go on with the table alone, give --ignore {column!r}.",
        "Download them, and give their folder. To go on with the table alone, give ignore=[{column!r}].",
        "Download them, and send the files themselves.",
    ),
    "ids_alone": Remedy(
        "If ids alone are meant, give --encoder none.",
        "If ids alone are meant, give encoder='none'.",
        "If ids alone are meant, choose no encoder.",
    ),
    "lost_features": Remedy(
        "Run `crewlabel add` with the items and --features.",
        "Call `Project.add` with the items and their features.",
        "Add the items again, with their features.",
    ),
    "moved_files": Remedy(
        "If their folder has moved, run `crewlabel add` on its new place, or on their table there.",
        "If their folder has moved, call `Project.add` on its new place, or on their table there.",
        "If their folder has moved, whoever runs the server can add its new place.",
    ),
    "stale_results": Remedy(
        "`serve` or `export` will do it.", "`Project.refit` will do it.", "The server will do it by itself."
    ),
    "repeated_names": Remedy(
        "If they are other items, add them under a folder's name with --under NAME.",
        "If they are other items, add them under a folder's name with under=NAME.",
        "If they are other items, fill in “Add them under this folder name”.",
    ),
    # Given labels
    "labels_column": Remedy(
        "Name the labels' column with --labels.",
        "Name the labels' column with labels=NAME.",
        "Choose the labels' column under “Labels that the items have”.",
    ),
    "labels_of_folder": Remedy(
        "For a folder per class, give --labels folders. Otherwise give the table that lists the files.",
        "For a folder per class, give labels='folders'. Otherwise give the table that lists the files.",
        "Choose the folders as the labels, or send one table that lists the files.",
    ),
    "labels_elsewhere": Remedy(
        "If the labels are in another column of a table, name it with --labels.",
        "If the labels are in another column of a table, name it with labels=NAME.",
        "If the labels are elsewhere, choose that under “Labels that the items have”.",
    ),
    "no_given_labels": Remedy(
        "Make a project with `init --labels`.",
        "Make a project with `labels`.",
        "Make a project, and choose the labels that its items have.",
    ),
    "nothing_to_compare": Remedy(
        "Give photos, texts or clips, numeric columns, or --features.",
        "Give photos, texts or clips, numeric columns, or `features`.",
        "Send photos, texts or clips, or numeric columns.",
    ),
    "no_test": Remedy(
        "Finish an audit of the size that you want, with `crewlabel audit`.",
        "Finish an audit of the size that you want, which `start_audit` begins.",
        "On the page Queue, measure the labels with a sample of the size that you want.",
    ),
    # Settings
    "no_price": Remedy("Set price as well.", "Set `price` as well.", "Fill in “Pay per vote” as well."),
    "low_cap": Remedy("Raise the cap as well.", "Raise the cap as well.", "Raise “Most votes per item” as well."),
    "budget_spent": Remedy(
        "Raise the setting budget to go on.", "Raise `budget` to go on.", "Raise “Vote limit” in the settings to go on."
    ),
    "money_spent": Remedy(
        "Raise the setting money to go on.", "Raise `money` to go on.", "Raise “Money limit” in the settings to go on."
    ),
    # Projects
    "no_project": Remedy(
        "Check the path, or make one with `crewlabel init`.",
        "Check the path, or make one with `Project.create`.",
        "Check the address.",
    ),
    "project_exists": Remedy(
        "Use `crewlabel add` for more items, or name a new folder.",
        "Open it with `Project.open`, or name a new folder.",
        "Choose another name.",
    ),
    "no_question": Remedy(
        "Give --classes, such as cat,dog, or a question with its option; see --help.",
        "Give classes=['cat', 'dog'], or questions by their keyword, and check its spelling.",
        "Enter some classes.",
    ),
    "ambiguous_question": Remedy("Name one with --question.", "Name one with question=NAME.", "Name the question."),
    "unknown_labeler": Remedy(
        "`crewlabel status` lists the labelers.", "`Project.labelers` lists them.", "The people page lists them."
    ),
    "unknown_audit": Remedy(
        "`crewlabel audit` lists them.", "`Project.status().audits` lists them.", "The page Queue lists them."
    ),
    "no_votes": Remedy(
        "Run `crewlabel serve`, and label some items.",
        "Import votes, or have some items labelled.",
        "Invite people, and have some items labelled.",
    ),
    "unknown_endpoint": Remedy(
        "Set CREWLABEL_ENDPOINTS=NAME=URL,KEY_VARIABLE for this command, or start `serve` with --endpoint.",
        "Set CREWLABEL_ENDPOINTS=NAME=URL,KEY_VARIABLE where the project or its server runs.",
        "Whoever starts the server can declare it.",
    ),
    "no_target": Remedy(
        "Set a target first, as in `crewlabel settings DIR target=0.95`.",
        "Set a target first, as in settings(target=0.95).",
        "Name a target on the page Queue first.",
    ),
    "no_margin": Remedy(
        "Set a margin, as in `crewlabel settings DIR margin=0.03`, and answer with `crewlabel finish`.",
        "Set a margin, as in settings(margin=0.03), and answer the items of owner_queue().",
        "Name a margin on the page Queue, and answer its random items.",
    ),
    "which_machine": Remedy(
        "Give one of --predictions FILE, --zero-shot, and --llm MODEL with --endpoint NAME.",
        "Give one of predictions=, zero_shot=True, and llm= with endpoint=.",
        "Give predictions, choose the class names, or name a model and an endpoint.",
    ),
    "damaged_model": Remedy(
        "Write one with `crewlabel export --what model`.",
        "Write one with `Model.save`.",
        "Get one from the page Download.",
    ),
    "no_version": Remedy(
        "Publish one with `crewlabel publish`.",
        "Publish one with `Project.publish_model`.",
        "The project's owner can publish one on the page Classifier.",
    ),
    "damaged_backup": Remedy(
        "Use another copy, written by `crewlabel backup`.",
        "Use another copy, written by `Project.backup`.",
        "Use another copy.",
    ),
}

_front_end: ContextVar[FrontEnd] = ContextVar("front_end", default="python")


@contextmanager
def worded_for(wanted: FrontEnd) -> Iterator[None]:
    """Word the messages that are made within the block for this front end."""
    token = _front_end.set(wanted)
    try:
        yield
    finally:
        _front_end.reset(token)


def front_end() -> FrontEnd:
    """Return the front end that messages are worded for at present."""
    return _front_end.get()


def remedy(code: str, **details: object) -> str:
    """Return the remedy for the cause `code`, in the terms of the present front end."""
    template: str = getattr(REMEDIES[code], _front_end.get())
    return template.format(**details)


def advice(readings: Sequence[Mapping[str, Any]]) -> str:
    """Return the `options` that read a table, each with its `outcome`, in the terms of the present front end."""
    if _front_end.get() == "web":
        return "Choose how to read it in the preview."
    if not readings:
        return ""
    written = _as_options if _front_end.get() == "command" else _as_keywords
    ways = "".join(f"\n  {written(own['options'])}\n      gives {own['outcome']}" for own in readings)
    return ("If one of these is what it holds, give its options:" if readings[1:] else "If this is right, give:") + ways


def _as_options(options: Mapping[str, Any]) -> str:
    words = []
    for name, value in options.items():
        flag = "--column" if name == "columns" else f"--{name.replace('_', '-')}"
        if isinstance(value, Mapping):
            value = [f"{key}={own}" for key, own in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [flag] if each is True else [flag, str(each)]
    return shlex.join(words)


def _as_keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
