"""Pairs: how they are read, the order of their sides, and what is learned of them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from support.crew import join, names_by_key
from support.data import write_photos
from support.judging import GOOD, better_side, chat, judge, mirrored, pairs, seen_as_better

from crewlabel import InputError, Project
from crewlabel.items import ITEM_KINDS
from crewlabel.models.careless import one_side, sequential
from crewlabel.progress import silent
from crewlabel.project.exchange.aggregating import Inputs, aggregate_files
from crewlabel.project.items.showing import render_item
from crewlabel.project.items.sources import read_source
from crewlabel.project.review.decisions import read_examples
from crewlabel.questions.sides import mirror_of, names_a_side
from crewlabel.store.side_order import is_swapped


@pytest.fixture
def create(tmp_path):
    made = []

    def make(items, *args, **options):
        made.append(Project.create(tmp_path / f"job{len(made)}", items, *args, on_warning=bool, **options))
        return made[-1]

    yield make
    for project in made:
        project.close()


def read(tmp_path, *records):
    (path := tmp_path / "pairs.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return read_source(path, None, silent)


def titles(item):
    return [(part.title, part.body) for part in ITEM_KINDS[item.kind].render(item.content, 100, list).parts]


def test_what_both_sides_share_is_shown_once_turn_by_turn(tmp_path):
    a, b = chat("Hi", "A1", "More", "A2"), chat("Hi", "B1", "More", "B2")
    a[1]["name"] = "model-north"
    source = read(tmp_path, {"prompt": "Hi", "conversation_a": a, "conversation_b": b, "model_a": "n", "model_b": "s"})
    assert titles(source.items[0]) == [
        *(("User", "Hi"), ("A: Assistant", "A1"), ("B: Assistant", "B1")),
        *(("User", "More"), ("A: Assistant", "A2"), ("B: Assistant", "B2")),
    ]
    assert source.items[0].fields == {"a_from": "n", "b_from": "s"}


ONE_TURN = [("User", "Hi"), ("A: Assistant", "One"), ("B: Assistant", "Two")]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": chat("Hi"), "response_a": "One", "response_b": "Two"},
        {"prompt": "Hi", "chosen": chat("Hi", "One"), "rejected": chat("Hi", "Two"), "messages": chat("Hi", "One")},
        {"chosen": chat("Hi", "One"), "rejected": chat("Hi", "Two"), "messages": chat("Hi", "One")},
        {"prompt": '["Hi"]', "response_a": '["One"]', "response_b": '["Two"]'},
        {"question": "Hi", "a": {"role": "assistant", "content": "One", "model": "north"}, "b": "Two"},
        {"prompt": "Hi", "a": [{"from": "north", "value": "One"}], "b": [{"from": "gpt", "value": "Two"}]},
    ],
)
def test_the_usual_layouts_show_the_prompt_and_not_who_replied(tmp_path, record):
    assert titles(read(tmp_path, record).items[0]) == ONE_TURN


def test_a_reply_in_json_stays_whole_and_messages_that_are_cut_off_are_refused(tmp_path):
    staff = '[{"name": "Ann", "role": "Manager", "text": "Leads", "age": 40}]'
    assert titles(read(tmp_path, {"prompt": "List them", "a": staff, "b": "No"}).items[0])[1] == ("A: Reply", staff)
    with pytest.raises(InputError, match=r"line 1 has no conversation in 'a': .* cut off"):
        read(tmp_path, {"a": '[{"role": "assistant", "name": "north", "content": "On', "b": "Two"})


def test_a_gap_among_numbers_is_no_pair_and_a_prompt_under_another_name_is_pointed_out(tmp_path):
    with pytest.raises(InputError, match="no finite number"):
        read(tmp_path, *({"item": n, "a": a, "b": 2} for n, a in enumerate([1, "?", 3])))
    assert "'task text'" in read(tmp_path, {"task text": "Say hello", "a": "Hi there", "b": "Good day"}).warnings[0]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("kind", ["texts", "chats", "conversations", "photos"])
def test_the_exported_labels_give_the_same_items_again(create, tmp_path, kind, suffix):
    photos = sorted(map(str, write_photos(tmp_path / "photos", 3).iterdir()))
    table = pairs(3, as_chats=kind in ("chats", "conversations"))
    table = table.assign(a=photos, b=photos[::-1]) if kind == "photos" else table
    table = table[["item", "a"]].rename(columns={"a": "messages"}) if kind == "conversations" else table
    project = create(table, ["a", "b"], encoder="none")
    project.export(path := tmp_path / f"labels.{suffix}")
    added = project.add(path)
    assert (added.new, added.known, added.left_out) == (0, 3, {})


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        ({"item": "x", "a": 1, "b": 2.5}, "row"),
        ({"prompt": "6 times 7?", "a": 42, "b": 41}, "pair"),
        ({"text": "A note", "a": "yes", "b": "no"}, "text"),
        ({"prompt": "As JSON", "a": '[{"x": 1}]', "b": ""}, "pair"),
        ({"a": chat("Hi", "Same"), "b": chat("Hi", "Same")}, "pair"),
        ({"item": "x", "question": "The capital?", "a": "Paris", "b": "Rome", "c": "Oslo"}, "id"),
    ],
)
def test_columns_a_and_b_are_sides_unless_they_are_something_else(tmp_path, record, kind):
    (item,) = read(tmp_path, record).items
    assert item.kind == kind
    assert kind != "pair" or [title[0] for title, _ in titles(item)[-2:]] == ["A", "B"]


@pytest.mark.parametrize("as_chats", [False, True])
def test_each_labeler_has_an_order_of_their_own_and_votes_are_stored_in_the_items(create, database_url, as_chats):
    project = create(pairs(30, as_chats=as_chats), database=database_url, encoder="none")
    assert project.status().questions[0].classes == ["a", "tie", "b"]
    ann, bob = (judge(project.storage, each, 30) for each in join(project.storage, "ann", "bob"))
    assert 5 < sum(ann[key] != bob[key] for key in ann) < 25
    votes = project.votes()
    assert (len(votes), votes["label"].tolist()) == (60, list(map(better_side, votes["item"])))
    assert not any("model-" in str(render_item(project.storage, 0, key)) for key in ann)


def test_the_orders_are_fair_independent_and_never_change():
    labeler, item = np.indices((40, 500))
    swapped = is_swapped(labeler, item)
    assert abs(swapped.mean(axis=1) - 0.5).max() < 0.08
    assert abs((swapped[1:] == swapped[:-1]).mean() - 0.5) < 0.02
    assert abs((swapped[:, 1:] == swapped[:, :-1]).mean() - 0.5) < 0.02
    assert "".join(map(str, swapped[3, :24].astype(int))) == "010011100011011110010110"  # stored votes are read by it


def test_an_example_names_the_side_as_its_labeler_sees_it(create):
    project = create(pairs(12), encoder="none")
    for side in "ab":
        project.show_examples(side, [item for item in pairs(12)["item"] if better_side(item) == side])
    (ann,) = join(project.storage, "ann")
    for example in read_examples(project.storage, ann):
        assert example.label == seen_as_better(render_item(project.storage, ann, example.item.key).parts)


@pytest.mark.parametrize("strategy", ["pooled", "cal"])
def test_a_mirrored_pair_gets_the_mirrored_answer(create, tmp_path, strategy):
    table, same = pairs(60), pd.DataFrame([{"item": "same", "prompt": "Hi", "a": "Hello", "b": "Hello"}])
    opposite = mirrored(table[40:]).assign(item=lambda own: "m" + own["item"])
    project = create(pd.concat([table, opposite, same], ignore_index=True), strategy=strategy)
    votes = table[:40].assign(label=table["item"].map(better_side), labeler="ann")[["item", "labeler", "label"]]
    project.import_votes(votes)
    labels = project.labels(probabilities=True).set_index("item")
    own, other = labels.loc[table["item"][40:]], labels.loc[opposite["item"]]
    assert own["label"].tolist() == list(map(better_side, own.index))
    np.testing.assert_allclose(own[["p_a", "p_tie", "p_b"]], other[["p_b", "p_tie", "p_a"]], atol=1e-3)
    assert labels.loc["same", "p_a"] == labels.loc["same", "p_b"]
    new = pairs(70)[60:].reset_index(drop=True)
    own, other = (project.predict(each, probabilities=True) for each in (new, mirrored(new)))
    assert own["label"].tolist() == list(map(better_side, new["item"]))
    np.testing.assert_allclose(own[["p_a", "p_tie", "p_b"]], other[["p_b", "p_tie", "p_a"]], atol=1e-9)


def test_all_that_is_shown_names_the_items_own_sides(create, tmp_path):
    table, project = pairs(40), create(pairs(40), careless="off")
    right = table[["item"]].assign(label=table["item"].map(better_side))
    project.add_machine("judge", right)
    project.import_votes(pd.concat([right.assign(labeler=name) for name in ("ann", "bob")], ignore_index=True))
    project.import_votes(right.assign(labeler="cy", label="b"))
    labels = project.labels(machines=True)
    assert labels["label"].tolist() == labels["machine_judge"].tolist() == right["label"].tolist()
    assert project.evidence("cy").evidence.confusion == {"a": {"b": 26}, "b": {"b": 14}}
    assert [tuple(vars(own).values()) for own in project.status().questions[0].confusions] == [("a", "b", 26)]
    table.to_csv(tmp_path / "pairs.csv", index=False)
    right[:25].assign(labeler="ann").to_csv(tmp_path / "votes.csv", index=False)
    aggregated = aggregate_files(Inputs(tmp_path / "votes.csv", tmp_path / "pairs.csv", encoder="minilm"))
    assert aggregated.result.labels["label"].tolist() == right["label"].tolist()


@pytest.mark.parametrize("side", ["a", "b"])
def test_somebody_who_always_picks_one_side_is_paused_even_alone(create, side):
    project = create(pairs(60), encoder="none")
    lazy, careful = join(project.storage, "lazy", "careful")
    judge(project.storage, lazy, 20, lambda _: {"label": side})
    judge(project.storage, careful, 50)
    assert project.labelers()["status"].tolist() == ["paused", "active"]
    found = project.evidence("lazy").evidence
    assert (found.pattern, found.statistic_by_vote[-1]) == (one_side.PATTERN, pytest.approx(found.statistic, abs=0.01))
    leanings = project.leanings().set_index(["name", "toward"])
    assert leanings.loc[("lazy", "first"), "proportion"] == (side == "a")
    assert leanings.loc[("", "first"), "low"] < 0.5 < leanings.loc[("", "first"), "high"]


def test_votes_from_elsewhere_have_no_known_position(create):
    project = create(pairs(40), encoder="none")
    project.import_votes(pairs(40)[["item"]].assign(labeler="ann", label="a"))
    assert project.labelers()["status"].tolist() == ["active"]
    table = pairs(40)
    longer = (table["a"].str.len() > table["b"].str.len()).mean()
    found = project.leanings().query("source == 'crowd'")
    assert dict(zip(found["toward"], found["proportion"], strict=True)) == {"a": 1, "longer": longer}


def test_the_weakest_acceptable_labeler_rarely_fails_even_if_all_their_slips_go_left():
    rng, accuracy = np.random.default_rng(0), sequential.usual_min_accuracy(3)
    picked = np.where(rng.random((1000, 200)) < accuracy, rng.choice([1.0, -1.0], (1000, 200)), 1.0)
    paths = (sequential.path(one_side.log_ratios(own, accuracy), one_side.KIND_WEIGHTS) for own in picked)
    assert 0 < np.mean([own.max() > np.log(20) for own in paths]) <= 0.05


@pytest.mark.parametrize(
    ("classes", "mirror"),
    [
        (["A", "B", "both good", "both bad"], [1, 0, 2, 3]),
        (["A much better", "A better", "a tie", "B better", "B much better"], [4, 3, 2, 1, 0]),
        (["model_a", "model_b", "tie (bothbad)"], [1, 0, 2]),
        (["A is a lie", "B is a lie"], [1, 0]),
        (["Left", "Right"], [1, 0]),
        (["Response 1", "Response 2"], [1, 0]),
        (["A=B", "A>>B", "A>B", "B>A", "B>>A"], [0, 4, 3, 2, 1]),
        (["A > B", "A < B"], [1, 0]),
        (["A更好", "平局", "B更好"], [2, 1, 0]),
        (["1st", "2nd"], [1, 0]),
        (["right", "wrong"], [0, 1]),
        (["1", "2", "3"], [0, 1, 2]),
    ],
)
def test_classes_that_name_sides_are_mirrored(classes, mirror):
    assert mirror_of(classes) == mirror


def test_names_that_speak_of_one_side_are_told_from_others():
    assert all(map(names_a_side, ["quality of a", "b_safe", "Is A true?", "Does B follow?", "reply 2 is rude"]))
    assert not any(
        map(names_a_side, ["Is it a joke?", "A tie", "both bad", "A=B", "Which is better, A or B?", "label"])
    )


def test_every_question_is_mirrored_with_the_sides(create):
    scale = ["a much better", "a better", "b better", "b much better"]
    project = create(pairs(12), ratings={"margin": scale}, multi_label={"rude": ["a", "b"]}, encoder="none")

    def answer(parts):
        is_first = seen_as_better(parts) == "a"
        return {"margin": scale[0 if is_first else 3], "rude": ["b" if is_first else "a"]}

    judge(project.storage, *join(project.storage, "ann"), 12, answer)
    votes = project.votes().pivot(index="item", columns="question", values="label")
    assert votes["margin"].tolist() == [f"{better_side(item)} much better" for item in votes.index]
    assert votes["rude"].tolist() == [["b" if better_side(item) == "a" else "a"] for item in votes.index]


def test_sides_stay_in_order_where_no_question_compares_them(create):
    project = create(pairs(12), ["b follows from a", "it does not"], encoder="none")
    seen = judge(project.storage, *join(project.storage, "ann"), 12, lambda parts: {"label": "it does not"})
    names = names_by_key(project.storage)
    assert all(seen_as_better(render_item(project.storage, 0, key).parts) == better_side(names[key]) for key in seen)


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.rename_class("a", "north"),
        lambda project: project.merge_class("tie", "a"),
        lambda project: project.delete_class("b"),
        lambda project: project.retire_class("b"),
        lambda project: project.split_class("tie", ["left", "right"]),
        lambda project: project.add_class("B is unsafe"),
        lambda project: project.add_question("quality of A", ["low", "high"]),
        lambda project: project.add_question("why", kind="written", only_if={"label": "a"}),
    ],
)
def test_a_change_that_would_tie_an_answer_to_one_position_is_refused(create, change):
    project = create(pairs(3), encoder="none")
    with pytest.raises(InputError, match="in an order of their own"):
        change(project)
    assert project.classes()["name"].tolist() == ["a", "tie", "b"]


def test_classes_that_name_no_side_get_a_warning(tmp_path):
    Project.create(tmp_path / "job", pairs(3), ["1", "2", "tie"], on_warning=(warnings := []).append).close()
    assert "everybody sees side a first" in warnings[0]


def test_encoders_are_compared_on_pairs_that_have_no_vectors(create):
    project = create(table := pairs(40), encoder="none")
    project.import_votes(table[["item"]].assign(labeler="ann", label=table["item"].map(better_side)))
    assert project.compare_encoders("minilm")["agreement"].tolist() == [1]


def test_the_tie_can_be_split_and_the_sides_described(create):
    project = create(pairs(12))
    project.import_votes(
        pairs(12)[["item"]].assign(labeler="ann", label=["tie", *map(better_side, pairs(12)["item"][1:])])
    )
    project.split_class("tie", ["both good", "both bad"])
    project.describe_class("a", "It helps more")
    judge(project.storage, *join(project.storage, "bob"), 12)
    assert project.labels()["label"].tolist()[1:] == list(map(better_side, pairs(12)["item"][1:]))


def test_who_wrote_a_side_cannot_be_shown_and_other_kinds_cannot_join(create):
    with pytest.raises(InputError, match="would sway labelers"):
        create(pairs(3), show_columns=["a_from"])
    project = create(pairs(3), encoder="none")
    with pytest.raises(InputError, match="would sway labelers"):
        project.show_columns(["b_from"])
    with pytest.raises(InputError, match="'context_a' cannot be shown"):
        create(pairs(3).assign(context_a="North"), show_columns=["context_a"])
    with pytest.raises(InputError, match="These items are texts, but those so far are pairs"):
        project.add(pd.DataFrame({"text": ["A note"]}))


@pytest.mark.parametrize("as_chats", [False, True])
def test_the_export_for_training_has_the_chosen_side_first_and_no_ties(create, as_chats):
    project = create(pairs(4, as_chats=as_chats), encoder="none")
    project.decide({"p000": "b", "p001": "a", "p002": "tie"})
    exported = project.export(file := io.BytesIO(), format="trl")
    records = [json.loads(line) for line in file.getvalue().splitlines()]
    assert ([own["item"] for own in records], exported.warnings[0][:16]) == (["p000", "p001"], "Left out 2 items")
    for own in records:
        prompt, chosen, rejected = (
            own[name][0]["content"] if as_chats else own[name] for name in ("prompt", "chosen", "rejected")
        )
        assert (prompt[:7], chosen.startswith(GOOD), rejected.startswith(GOOD)) == ("Explain", True, False)


def test_texts_beside_conversations_are_exported_as_messages_too(create):
    project = create(pairs(2), encoder="none")
    project.add(pairs(4, as_chats=True)[2:])
    project.decide(dict.fromkeys(pairs(4)["item"], "a"))
    project.export(file := io.BytesIO(), format="trl")
    assert [json.loads(line)["chosen"][0]["role"] for line in file.getvalue().splitlines()] == ["assistant"] * 4


def test_pairs_of_photos_are_checked_mirrored_and_found_again(create, tmp_path):
    names = sorted(path.relative_to(tmp_path).as_posix() for path in write_photos(tmp_path / "photos", 4).rglob("*.*"))
    table = pd.DataFrame({"item": list("wxyz"), "a": names, "b": [*names[1:], "photos/gone.png"], "prompt": "A cat"})
    table.to_csv(tmp_path / "pairs.csv", index=False)
    mirrored(table).to_csv(tmp_path / "mirrored.csv", index=False)
    project = create(tmp_path / "pairs.csv")
    project.decide({"w": "a", "x": "b"})
    own, other = (project.predict(tmp_path / name, probabilities=True) for name in ("pairs.csv", "mirrored.csv"))
    assert own["item"].tolist() == list("wxy")
    np.testing.assert_allclose(own["p_a"], other["p_b"], atol=1e-9)
    (tmp_path / names[3]).unlink()
    assert [problem[:31] for problem in project.check().problems] == ["Cannot read the photo-pairs 'y'"]
