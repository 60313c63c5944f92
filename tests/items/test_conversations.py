"""Conversations in the layouts that people have."""

import io
import json

import pandas as pd
import pytest
from support.data import write_photos
from support.judging import chat

from crewlabel import InputError, Project
from crewlabel.items import ITEM_KINDS
from crewlabel.progress import silent
from crewlabel.project.items.sources import read_source

PLAIN = [{"role": "system", "content": "Be brief."}, *chat("Où est l'hôtel?", 'Turn "left".\nThen go on.')]
SYSTEM, QUESTION, REPLY = (each["content"] for each in PLAIN)
LAYOUTS = {
    "OpenAI": {"messages": PLAIN},
    "OpenAI's parts": {
        "messages": [{**each, "content": [{"type": "text", "text": each["content"]}]} for each in PLAIN]
    },
    "Anthropic": {"system": SYSTEM, "messages": PLAIN[1:]},
    "Anthropic's blocks": {"system": [{"type": "text", "text": SYSTEM}], "messages": PLAIN[1:]},
    "ShareGPT": {
        "conversations": [
            {"from": who, "value": each["content"]} for who, each in zip(("system", "human", "gpt"), PLAIN, strict=True)
        ]
    },
    "prompt and response": {"System prompt": SYSTEM, "Prompt": QUESTION, "Response": REPLY},
    "TRL": {"prompt": PLAIN[:2], "completion": PLAIN[2:]},
    "a request beside its reply": {"messages": PLAIN[:2], "response": REPLY},
}
CALL = {"type": "function", "function": {"name": "weather", "arguments": {"city": "Oslo", "days": 2}}, "id": "c1"}
WITH_TOOLS = {
    "OpenAI": [
        {"role": "user", "content": "Rain?"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [CALL | {"function": {"name": "weather", "arguments": '{"city": "Oslo", "days": 2}'}}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "12 mm"},
    ],
    "OpenAI's Responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Rain?"}]},
        {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city": "Oslo", "days": 2}'},
        {"type": "function_call_output", "call_id": "c1", "output": "12 mm"},
    ],
    "Anthropic": [
        {"role": "user", "content": "Rain?"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo", "days": 2}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "12 mm"}]},
    ],
}
WRITERS = {
    "chats.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "chats.json": lambda table, path: table.to_json(path, orient="records"),
    "chats.csv": lambda table, path: table.to_csv(path, index=False),
    "chats.parquet": lambda table, path: table.to_parquet(path),
    "chats.xlsx": lambda table, path: table.to_excel(path, index=False),
}


def read(tmp_path, *records):
    (path := tmp_path / "chats.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return read_source(path, None, silent)


def shown(item):
    return [(part.heading, part.body) for part in ITEM_KINDS[item.kind].render(item.content, 100, list).parts]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize("file", WRITERS)
def test_every_layout_in_every_kind_of_file_gives_the_same_conversation(tmp_path, layout, rows, file):
    WRITERS[file](pd.DataFrame([LAYOUTS[layout]] * rows), tmp_path / file)
    source = read_source(tmp_path / file, None, silent)
    assert [(item.kind, json.loads(item.content)) for item in source.items] == [("conversation", PLAIN)] * rows
    assert source.other_columns == []


def test_lists_of_messages_need_no_column(tmp_path):
    assert [json.loads(item.content) for item in read(tmp_path, PLAIN, PLAIN[1:]).items] == [PLAIN, PLAIN[1:]]
    assert [json.loads(item.content) for item in read(tmp_path, PLAIN).items] == [PLAIN]


@pytest.mark.parametrize("messages", [PLAIN, WITH_TOOLS["OpenAI"]], ids=["plain", "tools"])
def test_a_table_that_went_through_parquet_and_then_csv_is_read(tmp_path, messages):
    pd.DataFrame([{"messages": messages}]).to_parquet(tmp_path / "chats.parquet")
    pd.read_parquet(tmp_path / "chats.parquet").to_csv(tmp_path / "chats.csv", index=False)
    (item,), (expected,) = read_source(tmp_path / "chats.csv", None, silent).items, read(tmp_path, messages).items
    assert item.content == expected.content


@pytest.mark.parametrize("more", [{"prompt": "What?", "response": "A cat"}, {"messages": PLAIN}, {"a": "x", "b": "y"}])
def test_a_table_that_names_photos_gives_photos(tmp_path, more):
    write_photos(tmp_path / "photos", 1)
    source = read(tmp_path, {"image": "photos/i000.jpg", **more})
    assert (source.items[0].kind, source.other_columns) == ("photo", list(more))


@pytest.mark.parametrize("layout", WITH_TOOLS)
def test_tool_calls_and_their_results_are_shown_with_numbers_as_numbers(tmp_path, layout):
    (item,) = read(tmp_path, {"messages": WITH_TOOLS[layout]}).items
    arguments = '{\n  "city": "Oslo",\n  "days": 2\n}'
    assert shown(item) == [("User", "Rain?"), ("Tool call (weather)", arguments), ("Tool result (weather)", "12 mm")]
    assert json.loads(item.content)[1] == {"role": "assistant", "content": "", "tool_calls": [CALL]}


def test_what_is_no_text_is_named_and_not_fetched(tmp_path):
    blocks = [
        {"type": "image_url", "image_url": {"url": "https://photos.test/a.png"}},
        {"type": "text", "text": "Who?"},
    ]
    (item,) = read(tmp_path, {"messages": [{"role": "user", "content": blocks}]}).items
    assert shown(item) == [("User", "[image, not shown]\n\nWho?")]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ('[{"role": "user", "content": "Hel', "cut off"),
        ('[{"content": "Hello"}]', "has no role"),
        ('[{"role": "user"}]', "has no content"),
        ('[{"role": "user", "content": "a\\u0000"}]', "NUL"),
        ('[{"role": "user", "content": "a\\ud800"}]', "half a character"),
        ('[{"role": "user", "content": "a"}, 3]', "not of the usual form"),
        ("Hello", "no list of messages"),
    ],
)
def test_a_faulty_conversation_is_refused_with_its_line(tmp_path, cell, cause):
    pd.DataFrame({"messages": [json.dumps(PLAIN), cell]}).to_csv(path := tmp_path / "chats.csv", index=False)
    with pytest.raises(InputError, match=f"line 3 has no conversation in 'messages': .*{cause}"):
        read_source(path, None, silent)


@pytest.mark.parametrize(
    ("record", "kind", "others"),
    [
        ({"text": "A note", "prompt": "Why?", "response": "So."}, "text", ["prompt", "response"]),
        ({"messages": "Call me back when you can"}, "text", []),
        ({"prompt": "Why?", "response": "So.", "system": "llama-7b"}, "conversation", ["system"]),
        ({"messages": PLAIN, "response": "good", "text": "A note"}, "conversation", ["response", "text (2)"]),
    ],
)
def test_columns_with_familiar_names_are_not_taken_for_what_they_are_not(tmp_path, record, kind, others):
    source = read(tmp_path, record, record)
    assert (source.items[0].kind, source.other_columns) == (kind, others)


def test_a_column_that_is_chosen_as_the_text_wins(tmp_path):
    table = pd.DataFrame([LAYOUTS["prompt and response"]])
    with Project.create(tmp_path / "job", table, ["x", "y"], columns={"text": "Response"}, on_warning=bool) as project:
        assert project.labels()["text"].tolist() == [REPLY]


def test_conversations_are_searched_learned_from_and_exported_with_their_labels(tmp_path):
    replies = ["Gladly, it is done.", "I refuse to help with that."] * 6
    table = pd.DataFrame(
        {"item": list("abcdefghijkl"), "prompt": [f"Task {n}" for n in range(12)], "response": replies}
    )
    with Project.create(tmp_path / "job", table, ["done", "refused"], on_warning=bool) as project:
        project.decide(dict(zip("abcd", ["done", "refused"] * 2, strict=True)))
        assert sorted(project.items("REFUSE task")["item"]) == list("bdfhjl")
        assert project.items("role").empty
        project.export(file := io.BytesIO(), format="trl")
    records = [json.loads(line) for line in file.getvalue().splitlines()]
    assert [own["label"] for own in records] == ["done", "refused"] * 6
    assert records[1] == {"item": "b", "messages": chat("Task 1", replies[1]), "label": "refused", "confidence": 1}
