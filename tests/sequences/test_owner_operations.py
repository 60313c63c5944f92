"""The owner's operations in any order, which Hypothesis chooses.

After each one, every page and export answers, no vote or decision is gone, a certificate that is shown is about the
labels that are exported, and the intervals agree with the owner's labels.

A feature that changes a project gets a rule here.
"""

import io
import itertools
import json
import shutil
from contextlib import contextmanager, suppress

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, event, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import select
from support.added_kinds import shortest_answer
from support.crew import names_by_key
from support.data import CLASSES, blobs, texts
from support.growing import let_e5_follow
from support.labelled import given_class
from support.site import Site

from crewlabel import InputError, Project
from crewlabel.library.certificates import digest_of
from crewlabel.operations.queue import AnswerItem, CountUnreviewed, ReadGuess, ReleaseItems, TakeFromQueue, UndoAnswer
from crewlabel.project.encoding.growth import Standing
from crewlabel.project.review import auditing
from crewlabel.project.written.listing import written_answers
from crewlabel.questions import QUESTION_KINDS
from crewlabel.store import finishing, schema
from crewlabel.urls import API, OWNER_PAGES

pytestmark = pytest.mark.slow

STAND_IN = "(nameless 1)"
FIRST_ITEMS, MOST_ITEMS = 24, 48
REASONS = ["Too long", "Much too long", "It makes up facts"]
OWNER = None  # in the place of a labeler's name

# A rule takes a number modulo the choices that the project has by then.
numbers = st.integers(0, 60)
some_numbers = st.lists(numbers, min_size=1, max_size=30)
labelers = st.sampled_from(["ann", "bob", "cy"])
class_names = st.sampled_from([*CLASSES, "fox", "owl", "hen"])
goals = st.sampled_from(["mend", "later", "measure", "target", "margin"])
machines = st.sampled_from(["first", "second", "class names", "given labels"])


def pick(choices, number):
    return choices[number % len(choices)]


class OwnersOperations(RuleBasedStateMachine):
    def __init__(self, folder, new_database):
        super().__init__()
        self.folder, self.new_database, self.names = folder, new_database, itertools.count()
        self.project = self.site = self.seen = None
        self.n_items, self.worker_keeps_up = FIRST_ITEMS, True
        self.undoable = []  # each a function that undoes something, and the answers that this may change
        self.cursors = {None: {}}  # each with the labels that it came with

    @initialize(
        kind=st.sampled_from(["pairs", "texts", "conversations"]),
        has_encoder=st.booleans(),
        has_votes=st.booleans(),
        is_certified=st.booleans(),
        has_labels=st.booleans(),
        which=numbers,
    )
    def create(self, kind, has_encoder, has_votes, is_certified, has_labels, which):
        self.kind, self.has_encoder, self.has_labels = kind, has_encoder, has_labels
        items, features = self.new_items(0, FIRST_ITEMS)
        options = {"database": self.new_database(which), "on_warning": bool, "rate_limit": "off"}
        options |= {} if kind == "texts" else {"written": ["reason"]}
        options |= {"labels": "given"} if has_labels else {}
        self.open(Project.create(self.folder / "job", items, None if kind == "pairs" else CLASSES, features, **options))
        for labeler in ["ann", "bob"] * has_votes:
            self.import_votes(labeler, range(FIRST_ITEMS), 0, 0)
        if is_certified:
            self.finish(0.7, batches=20, unclear=False)

    def open(self, project):
        self.close()
        self.project, self.site = project, Site(project)

    def close(self):
        if self.project is not None:
            self.site.close()
            self.project.close()

    def teardown(self):
        self.close()
        shutil.rmtree(self.folder)

    # What the rules share

    def new_items(self, first, end):
        table = texts(end)[first:].assign(source=lambda table: ["web", "mail"] * (len(table) // 2))
        if self.kind == "pairs":
            table = table.rename(columns={"text": "a"}).assign(prompt="Name a pet.", b="A pet, such as a fish")
            table = table.assign(a_from="north", b_from=["south", "east", "west"] * (len(table) // 3))
        elif self.kind == "conversations":
            table = table.rename(columns={"text": "response"}).assign(prompt="Name a pet.")
        if self.has_labels:
            classes = ["a", "b", "tie"] if self.kind == "pairs" else CLASSES
            table["given"] = [classes[CLASSES.index(given_class(number))] for number in range(first, end)]
        features = blobs(MOST_ITEMS)[0]
        features[FIRST_ITEMS + 6 :, -1] += 3  # the second addition brings drift
        return table, None if self.has_encoder else features[first:end]

    def items(self, which):
        return sorted({f"i{number % self.n_items:03}" for number in which})

    def question(self, number):
        return pick(self.project.storage.questions, number)

    @staticmethod
    def answer(question, item, slip=0):
        """Return the right answer, or with a `slip` another."""
        name, _ = pick(question.offered(), int(item[1:]) % 3 + slip)
        return question.kind.answer_of(shortest_answer(question.kind, name, [each for each, _ in question.offered()]))

    def answers(self, item, slip=0):
        asked, written = self.project.storage.all_questions
        given = {question.name: self.answer(question, item, slip) for question in asked}
        return given | {question.name: pick(REASONS, int(item[1:]) + slip) for question in written}

    def table(self, question, items, slip=0):
        answers = [self.answer(question, item, slip) for item in items]
        labels = [json.dumps(answer) if question.kind.multiple else answer for answer in answers]
        return pd.DataFrame({"item": items, "question": question.name, "label": labels})

    def stored(self):
        """Return the class ids of every vote and decision, and every written answer, by labeler, item and question."""
        item, question = schema.items.c.name, schema.questions.c.name
        votes = select(schema.labelers.c.name, item, question, schema.votes.c.label).select_from(
            schema.votes.join(schema.leases).join(schema.labelers).join(schema.items)
        )
        decisions = select(OWNER, item, question, schema.decisions.c.label).join_from(schema.decisions, schema.items)
        found = {}
        with self.project.storage.database.reading() as tx:
            for query, table in [(votes, schema.votes), (decisions, schema.decisions)]:
                for *key, label in tx.execute(query.join(schema.questions, schema.questions.c.id == table.c.question)):
                    found.setdefault(tuple(key), set()).add(label)
            for _, own in written_answers(tx):
                if own.source != "machine":
                    found[own.labeler or OWNER, own.item, own.question] = own.text
        return found

    @contextmanager
    def changing(self, who=OWNER, items=(), questions=None, *, may_delete=False):
        """Check that the block changes only these answers, and deletes none. If it is refused, it changes nothing."""
        before = self.stored()
        try:
            yield
        except InputError as error:
            event(f"refused: {error.cause[:25]}")
            assert self.stored() == before
            return
        after = self.stored()
        # An answer may withdraw the same person's answers to the questions that it rules out.
        conditional = {own.name for own in itertools.chain(*self.project.storage.all_questions) if own.only_if}
        for key in (key for key in before.keys() | after.keys() if before.get(key) != after.get(key)):
            assert (key[0], key[1] in items) == (who, True), key
            assert questions is None or key[2] in {*questions, *conditional}, key
            assert key in after or may_delete or key[2] in conditional, key

    # Items

    @rule(again=st.booleans())
    def add_items(self, again):
        end = min(self.n_items + 6, MOST_ITEMS)
        with self.changing():
            self.project.add(*self.new_items(end - (12 if again else 6), end))
            self.n_items = end

    @rule(number=st.integers(1, 3), undo=st.booleans())
    def dismiss_an_addition(self, number, undo):
        with self.changing():
            self.project.dismiss_addition(number, undo=undo)
            assert undo or number not in [own.addition for own in self.project.status().notices]

    @rule(name=class_names, question=numbers)
    def give_a_group_a_class(self, name, question):
        question, items = self.question(question).name, []
        with self.changing():
            items = self.project.clusters(question).query("cluster == 1")["item"].tolist()
        with self.changing(OWNER, items, [question]):
            self.project.add_class(name, question, items=items)

    @rule(which=st.lists(numbers, min_size=1, max_size=4), back=st.booleans())
    def remove_or_put_back(self, which, back):
        with self.changing():
            (self.project.put_back if back else self.project.remove)(self.items(which))

    @rule(shown=st.booleans())
    def show_columns(self, shown):
        with self.changing():
            self.project.show_columns(["source"] * shown)

    @rule(choice=st.sampled_from(["auto", "fixed", "minilm", "minilm+e5"]))
    def change_encoder(self, choice):
        with self.changing():
            self.project.change_encoder(choice)

    # The classifier

    @rule(accuracy=st.sampled_from([None, None, 0.6]), back=numbers)
    def publish_and_ask(self, accuracy, back):
        with self.changing():
            self.project.publish_model(accuracy)
            self.project.use_model(pick(self.project.model_versions()["version"], back))
            table, features = self.new_items(0, 6)
            given = table.to_dict("records") if features is None else features.tolist()
            reply = self.site.post(f"{API}/predict", json={"items": given}).raise_for_status().json()
            assert len(reply["predictions"]) == 6 * len(self.project.published_model().parts)

    # Votes

    @rule(labeler=labelers, count=st.integers(1, 20), slip=st.sampled_from([0, 0, 1]))
    def vote(self, labeler, count, slip):
        headers = {"Authorization": f"Bearer {self.project.invite(labeler)['token'][0]}"}
        leases = self.site.post(f"{API}/leases", json={"count": count}, headers=headers).json()["leases"]
        items = [names_by_key(self.project.storage)[lease["key"]] for lease in leases]
        with self.changing(labeler, items):
            for lease, item in zip(leases, items, strict=True):
                body = {"seq": lease["seq"] + 1, "answers": self.answers(item, slip)}
                self.site.put(f"{API}/leases/{lease['id']}/vote", json=body, headers=headers).raise_for_status()
        assert {(labeler, item, "label") for item in items} <= self.stored().keys()

    @rule(labeler=labelers, which=some_numbers, question=numbers, slip=st.sampled_from([0, 0, 1]))
    def import_votes(self, labeler, which, question, slip):
        self.import_table(labeler, self.items(which), self.question(question), slip)

    @rule(which=some_numbers, question=numbers, slip=st.sampled_from([0, 1]))
    def import_nameless_votes(self, which, question, slip):
        self.import_table(STAND_IN, self.items(which), self.question(question), slip)

    @rule(labeler=labelers, change=st.sampled_from(["pause", "resume", "revoke"]))
    def change_labeler(self, labeler, change):
        with self.changing():
            getattr(self.project, change)(labeler)

    # The owner's labels

    @rule(which=some_numbers, question=numbers, slip=st.sampled_from([0, 1]))
    def import_labels(self, which, question, slip):
        self.import_table(OWNER, self.items(which), self.question(question), slip)

    def import_table(self, who, items, question, slip):
        table, known = self.table(question, items, slip), len(self.project.imports())
        had = self.stored().keys()
        with self.changing(who, items, [question.name]):
            if who is OWNER:
                self.project.import_votes(table, trusted=True, allow_drops=True)
            elif who == STAND_IN:
                self.project.import_votes(table.drop_duplicates("item"), columns={"labeler": ""}, allow_drops=True)
            else:
                self.project.import_votes(table.assign(labeler=who), allow_drops=True)
        for own in self.project.imports()[known:]:
            self.undoable.append(("undo_import", own.number, (who, items, [question.name]), had))

    @rule(which=st.lists(numbers, min_size=1, max_size=8), question=numbers, slip=st.sampled_from([0, 1, None]))
    def decide(self, which, question, slip):
        question, items = self.question(question), self.items(which)
        labels = {item: None if slip is None else self.answer(question, item, slip) for item in items}
        with self.changing(OWNER, items, [question.name], may_delete=slip is None):
            self.project.decide(labels, question.name)
            if self.worker_keeps_up and slip is not None and not question.only_if:
                exported = self.project.labels(question.name).set_index("item").filter(items, axis=0)
                assert exported["label"].to_dict().items() <= labels.items()
                assert set(exported["source"]) <= {"owner"}

    @rule(
        action=st.sampled_from(["label", "confirm", "take-back", "example", "add-class", "drop-class", "remove"]),
        which=st.lists(numbers, min_size=1, max_size=8),
        question=numbers,
    )
    def change_items(self, action, which, question):
        question, items, had = self.question(question), self.items(which), self.stored().keys()
        name, _ = question.offered()[0]
        label = {"label": self.answer(question, items[0]), "example": name, "add-class": name, "drop-class": name}
        with self.changing(OWNER, items, [question.name], may_delete=action == "take-back"):
            done = self.project.change_items(action, items, label=label.get(action), question=question.name)
            if done.number:
                self.undoable.append(("undo_change", done.number, (OWNER, items, [question.name]), had))

    @rule(which=numbers, slip=st.sampled_from([0, 1]), undo=st.booleans())
    def answer_on_a_page(self, which, slip, undo):
        (item,), key, before = self.items([which]), str(next(self.names)), self.stored()
        item_key = next(key for key, name in names_by_key(self.project.storage).items() if name == item)
        shown = self.project.call(ReadGuess, key=item_key).owners
        body = {"key": key, "item": item, "answers": self.answers(item, slip), "shown": shown}
        with self.changing(OWNER, [item]):
            assert self.site.post(f"{API}/decisions/answer", json=body).status_code < 500
        if undo:
            self.site.post(f"{API}/decisions/undo", json={"key": key}).raise_for_status()
            assert self.stored() == before

    @rule(goal=goals, colleagues_goal=goals, slip=st.sampled_from([0, 1, None]), undo=st.booleans())
    def answer_in_the_queue(self, goal, colleagues_goal, slip, undo):
        """A slip of None stands for "can't tell"."""
        queues = []
        with self.changing():
            for holder, own in (("one", goal), ("other", colleagues_goal)):
                queues.append(self.project.call(TakeFromQueue, goal=own, count=3, holder=holder))
        handed = [item.name for queue in queues for item in queue.items]
        assert len(handed) == len(set(handed))
        if queues and queues[0].items:
            item, key, before = handed[0], str(next(self.names)), (self.stored(), self.left_to_answer())
            sample = [each.name for each, _ in auditing.open_sample(self.project.storage)]
            answers = None if slip is None else self.answers(item, slip)
            with self.changing(OWNER, sample if goal == "measure" else [item]):
                shown = queues[0].labels[item]
                self.project.call(AnswerItem, key=key, item=item, answers=answers, shown=shown, goal=goal)
            if undo and (goal != "measure" or self.project.audit_items()):  # the last answer ends an audit for good
                self.project.call(UndoAnswer, key=key)
                assert (self.stored(), self.left_to_answer()) == before
        for holder in ("one", "other"):
            self.project.call(ReleaseItems, holder=holder)

    def left_to_answer(self):
        with self.project.storage.database.reading() as tx:
            unclear = set(finishing.unclear(tx))
        return unclear, self.project.audit_items(), self.project.call(CountUnreviewed)

    @rule(which=numbers)
    def undo(self, which):
        if self.undoable:
            method, number, answers, had = self.undoable.pop(-1 - which % len(self.undoable))
            older = had & self.stored().keys()
            with self.changing(*answers, may_delete=True):
                getattr(self.project, method)(number)
            assert {key for key in older if key[2] == "label"} <= self.stored().keys()

    # Classes and questions

    @rule(name=class_names, question=numbers)
    def add_class(self, name, question):
        with self.changing():
            self.project.add_class(name, self.question(question).name)

    @rule(change=st.sampled_from(["retire_class", "delete_class"]), which=numbers, question=numbers)
    def take_class_away(self, change, which, question):
        question = self.question(question)
        with self.changing():
            getattr(self.project, change)(pick(question.classes, which), question.name)

    @rule(which=numbers, to=class_names, question=numbers)
    def rename_class(self, which, to, question):
        question = self.question(question)
        with self.changing():
            self.project.rename_class(pick(question.classes, which), to, question.name)

    @rule(which=numbers, question=numbers)
    def merge_classes(self, which, question):
        question = self.question(question)
        with self.changing():
            self.project.merge_class(pick(question.classes, which), pick(question.classes, which + 1), question.name)

    @rule(which=numbers, keeps_name=st.booleans(), question=numbers)
    def split_class(self, which, keeps_name, question):
        question = self.question(question)
        name = pick(question.classes, which)
        with self.changing():
            self.project.split_class(name, [name if keeps_name else f"big {name}", f"small {name}"], question.name)

    @rule(question=numbers)
    def allow_none_of_these(self, question):
        with self.changing():
            self.project.allow_none_of_these(self.question(question).name)

    @rule(kind=st.sampled_from(list(QUESTION_KINDS)), after=st.none() | numbers)
    def add_question(self, kind, after):
        earlier = self.project.storage.questions
        condition = None if after is None else {pick(earlier, after).name: pick(earlier, after).offered()[0][0]}
        classes = ["1", "2", "3"] if QUESTION_KINDS[kind].keeps_order else ["wild", "tame", "shy"]
        if len(earlier) < 4:
            with self.changing():
                self.project.add_question(f"question {len(earlier)}", classes, kind, only_if=condition)

    # Written answers

    @rule(required=st.booleans(), after=st.none() | numbers)
    def add_written_question(self, required, after):
        asked, written = self.project.storage.all_questions
        condition = None if after is None else {pick(asked, after).name: pick(asked, after).offered()[1][0]}
        if len(written) < 2:
            with self.changing():
                self.project.add_question(f"why {len(written)}", kind="written", required=required, only_if=condition)

    @rule(labeler=labelers, which=some_numbers, question=numbers)
    def import_written_answers(self, labeler, which, question):
        if written := self.project.storage.all_questions[1]:
            name, items, had = pick(written, question).name, self.items(which), self.stored().keys()
            with self.changing(labeler, items, [name]):
                table = pd.DataFrame({"item": items, "labeler": labeler, name: pick(REASONS, question)})
                if number := self.project.import_votes(table).number:
                    self.undoable.append(("undo_import", number, (labeler, items, [name]), had))

    @rule(name=class_names, into=st.none() | numbers)
    def make_a_class_of_a_group(self, name, into):
        if len(group := self.project.written_groups().query("group == 1")):
            with self.changing(OWNER, set(self.project.written_answers()["item"])):
                self.project.class_from_group(group, name, None if into is None else self.question(into).name)

    # Machines

    @rule(name=machines, which=some_numbers, question=numbers, slip=st.sampled_from([0, 1]))
    def add_predictions(self, name, which, question, slip):
        with self.changing():
            self.project.add_machine(name, self.table(self.question(question), self.items(which), slip))

    @rule(name=machines)
    def add_machine_by_class_names(self, name):
        if self.has_encoder:
            with self.changing():
                self.project.add_machine(name, zero_shot=True)

    @rule(name=machines)
    def remove_machine(self, name):
        with self.changing():
            self.project.remove_machine(name)

    # Targets, certificates and audits

    @rule(
        change=st.sampled_from(
            [{"target": None}, {"target": 0.6}, {"target": 0.9}, {"confidence": 0.99}, {"confidence": None}]
        )
        | st.sampled_from([{"budget": 30}, {"budget": None}, {"cap": 1}, {"floor": 2}, {"careless": "off"}])
        | st.sampled_from([{"truth": "crowd", "margin": 0.3}, {"truth": None}, {"overlap": 5}, {"margin": None}])
    )
    def change_settings(self, change):
        with self.changing():
            self.project.settings(**change)

    @rule(change=st.sampled_from(["stop", "reopen"]))
    def stop_or_reopen(self, change):
        with self.changing():
            getattr(self.project, change)()

    @rule(accuracy=st.sampled_from([0.7, 0.85]), batches=st.sampled_from([20, 1]), unclear=st.booleans())
    def finish(self, accuracy, batches, unclear):
        queue = []
        with self.changing():
            self.project.settings(target=accuracy)
            queue = self.project.owner_queue(12)
            self.project.cant_tell(queue[:unclear])
        for _ in range(batches):
            with self.changing():
                queue = self.project.owner_queue(12)
            if not queue:
                break
            with self.changing(OWNER, queue):
                self.project.decide({item: self.answers(item) for item in queue})

    @rule(answered=st.sampled_from([6, 2]), abandon=st.booleans())
    def audit(self, answered, abandon):
        with self.changing():
            self.project.start_audit(6)
        sample = [item.name for item, _ in auditing.open_sample(self.project.storage)]
        with self.changing(OWNER, sample):
            self.project.answer_audit({item: self.answers(item) for item in self.project.audit_items()[:answered]})
        if abandon:
            with self.changing(OWNER, sample):
                self.project.abandon_audit()

    # Numbers

    @rule(by=st.sampled_from([None, "source"]), batches=st.sampled_from([20, 1]), unclear=st.booleans())
    def reach_a_margin(self, by, batches, unclear):
        self.project.settings(margin=0.3, margin_by=by)
        for _ in range(batches):
            with self.changing():
                queue = self.project.owner_queue(12, "margin")
                self.project.cant_tell(queue[:unclear])
            with self.changing(OWNER, queue):
                self.project.decide({item: self.answers(item) for item in queue[unclear:]})
            if not queue:
                return
        assert batches == 1, "the queue does not end"

    @rule(which=some_numbers)
    def label_a_sample(self, which):
        with self.changing(OWNER, items := self.items(which)):
            self.project.decide({item: self.answers(item) for item in items}, sampled=True)

    # Pipelines

    @rule(which=numbers)
    def fetch_changed_labels(self, which):
        def by_row(table):
            table = table.astype({"label": object}).set_index(["item", "question"])
            return table["label"].where(table["label"].notna(), None).to_dict()

        with self.changing():
            cursor, before = pick(list(self.cursors.items()), which)
            changes, cursor = self.project.changed_labels(cursor)
            gone = by_row(changes[changes["removed"]])
            self.cursors[cursor] = {row: own for row, own in (before | by_row(changes)).items() if row not in gone}
            assert self.cursors[cursor] == by_row(self.project.labels())

    # The project as a whole

    @rule(which=numbers)
    def back_up_and_restore(self, which):
        name = next(self.names)
        with self.changing():
            backup, folder = self.folder / f"{name}.zip", self.folder / str(name)
            self.project.backup(backup)
            self.open(Project.restore(backup, folder, database=self.new_database(which), on_warning=bool))

    @rule(keeps_up=st.booleans())
    def let_the_worker_lag(self, keeps_up):
        """While it lags, several changes come between two refits, and no export is made, since that would refit."""
        self.worker_keeps_up = keeps_up

    # What has to hold

    @invariant()
    def everything_answers_and_agrees(self):
        if self.seen == self.state():  # the step was refused, or had nothing to do
            return
        self.check_pages_and_exports()
        self.seen = self.state()

    def state(self):
        with self.project.storage.database.reading() as tx:
            row = tuple(tx.execute(select(schema.project)).one())
        return self.site, self.worker_keeps_up, row, self.project.status()

    def check_pages_and_exports(self):
        with self.changing():
            self.site.visit_every_page(plots=not self.worker_keeps_up)
            for goal in ("mend", "measure", "target", "margin"):
                self.site.get(f"{OWNER_PAGES}/queue", params={"goal": goal}).raise_for_status()
            if not self.worker_keeps_up:
                return
            shown = [self.shown_certificate()]
            self.project.refit()
            self.site.visit_every_page()
            shown.append(self.shown_certificate())
        self.check_exports()
        self.check_numbers()
        self.check_cleaning()
        self.check_additions()
        for certificate in filter(None, shown):
            event("a certificate is shown")
            labels = self.project.labels()
            assert certificate["digest"] == digest_of(labels[["question", "item", "label"]].itertuples(index=False))
        assert self.project.check().problems == []

    def check_numbers(self):
        """An interval holds its figure, and leaves room for every label of the owner's."""
        report, labels = self.project.report(by="source", new_prompts=True), self.project.labels()
        json.loads(report.to_json(), parse_constant=pytest.fail)
        assert "<h2>Method</h2>" in report.to_html()
        for own in (own for own in report.proportions.figures if own.low is not None):
            assert own.low <= own.value <= own.high
            if own.group is None and own.label is not None:
                event("an interval is shown")
                given = labels[(labels["question"] == own.question) & (labels["source"] == "owner")]["label"]
                count = sum(own.label == each or (isinstance(each, list) and own.label in each) for each in given)
                assert own.low >= count / own.items - 1e-9
                assert own.high <= 1 - (len(given) - count) / own.items + 1e-9

    def check_additions(self):
        added = self.project.additions()
        assert FIRST_ITEMS + added["items"].sum() >= self.n_items
        for own in added.dropna(subset="estimated_accuracy").itertuples():
            event(f"an addition's drift is {own.drift}")
            assert 0 <= own.low <= own.estimated_accuracy <= own.high <= 1

    def check_cleaning(self):
        """The corrected table has the exported labels, and the test part has only the owner's."""
        with suppress(InputError):
            assert set(self.project.labels(split=True).query("split == 'test'")["source"]) == {"owner"}
            event("the labels are split")
        if self.project.status().has_given_labels:
            event("the items came with labels")
            labels = self.project.labels("label").set_index("item")["label"]
            suggested = self.project.issues().set_index("item")["suggestion"]
            if self.project.storage.questions[0].parts:  # items of a split or deleted class may wait for people
                assert suggested.fillna(labels).equals(labels)
                return
            assert suggested.equals(labels)
            self.project.export(io.BytesIO(), "issues", "html")
            self.project.export(file := io.BytesIO(), "corrected", "csv")
            corrected = pd.read_csv(io.BytesIO(file.getvalue()), index_col="item")["given"]
            assert corrected.to_dict() == labels[labels.index < f"i{FIRST_ITEMS:03}"].to_dict()

    def shown_certificate(self):
        status = self.project.status()
        number = status.finishing and status.finishing.certificate
        page = self.site.get(f"{OWNER_PAGES}/queue?goal=target").text
        assert (f'href="{OWNER_PAGES}/certificate' in page) == bool(number)
        with self.project.storage.database.reading() as tx:
            last = finishing.last_certificate(tx)
        assert not number or number == last["number"]
        return last if number else None

    def check_exports(self):
        self.project.refit()  # the last one may have stopped the work, and the server would wait for a worker
        audits = [{"audit": audit.number} for audit in self.project.status().audits]
        formats = [{"format": name} for name in ("csv", "jsonl", "xlsx", "label-studio", "trl")]
        tables = [{"what": "votes", "wide": True}, {"what": "labelers"}, {"what": "pay"}, {"machines": True}]
        replies = [self.site.get(f"{API}/export", params=query) for query in (*formats, *tables, *audits)]
        for reply in (*replies, self.site.get(f"{OWNER_PAGES}/certificate")):
            assert reply.status_code < 500
            assert b"The worker has not finished" not in reply.content, "each refit calls for another"
        for options in ({"probabilities": True}, {"what": "model", "format": "md"}):
            with suppress(InputError):  # these refit, which the server would leave to a worker
                self.project.export(io.BytesIO(), **options)
        exported = self.project.votes()[["labeler", "item", "question"]].itertuples(index=False, name=None)
        written = self.project.written_answers().query("source == 'crowd'")[["labeler", "item", "question"]]
        exported = {*exported, *written.itertuples(index=False, name=None)}
        assert exported == {key for key in self.stored() if key[0] is not OWNER}


@pytest.fixture
def run_sequences(tmp_path, postgres, monkeypatch):
    monkeypatch.setattr("crewlabel.worker.access._REFIT_SECONDS", 0)  # no worker will come
    monkeypatch.setattr("crewlabel.worker.drift.FEWEST_EARLIER", 15)
    monkeypatch.setattr("crewlabel.models.drift._EVIDENCE", 1)
    let_e5_follow(monkeypatch)
    monkeypatch.setattr(Standing, "affords", lambda own, _: own.answered >= 5 and own.wrong > 0)  # the pool is tiny
    folders = (tmp_path / str(number) for number in itertools.count())

    def machine():
        (folder := next(folders)).mkdir()
        return OwnersOperations(folder, lambda which: postgres.new_database() if which % 4 == 3 else None)

    def run(random_seed, sequences):
        options = settings(
            max_examples=sequences,
            stateful_step_count=20,
            database=None,
            deadline=None,
            phases=[Phase.generate],  # shrinking would take hours, and a failure prints its steps anyway
            suppress_health_check=list(HealthCheck),
        )
        run_state_machine_as_test(seed(random_seed)(machine), settings=options)

    return run


@pytest.mark.parametrize("random_seed", [0, 1])
def test_no_order_of_operations_breaks_a_page_loses_an_answer_or_leaves_a_false_certificate(
    run_sequences, random_seed, rounds
):
    run_sequences(random_seed + 2 * rounds, 2 * rounds)
