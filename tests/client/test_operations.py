"""Every operation, in this process and through a server, on two copies of one project."""

import dataclasses
import io
import os
import shutil
import zipfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from support.chat_server import failure
from support.data import CLASSES, blobs, true_class
from support.judging import pairs
from support.labelled import given_class
from support.receivers import receiving
from support.servers import serving_on_demand

from crewlabel import CrewlabelError, Project
from crewlabel.formats.tables.frames import table_of
from crewlabel.operations import OPERATIONS, base
from crewlabel.progress import silent
from crewlabel.project.items.adding_uploads import upload_of
from crewlabel.project.items.sources import read_source

NAMES = [f"i{number:03}" for number in range(30)]
BY_NAME = {operation.__name__: operation for operation in OPERATIONS}
# Secrets, random names and readings of the clock.
UNREPEATABLE = {"token", "link", "time", "started", "ended", "issued", "made", "seconds", "key"}
UNREPEATABLE |= {"secret", "cursor", "last_delivery", "ours"}  # the last has a receiver's port


def comparable(value):
    if dataclasses.is_dataclass(value):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return type(value).__name__, comparable(fields)
    if hasattr(value, "_asdict"):
        return type(value).__name__, comparable(value._asdict())
    if isinstance(value, dict):
        return {name: comparable(own) for name, own in value.items() if name not in UNREPEATABLE}
    if isinstance(value, list | tuple):
        return [comparable(each) for each in value]
    return round(value, 6) if isinstance(value, float) else value


class Record:
    """Calls operations by name, and keeps what each gave or raised."""

    def __init__(self, project, storage, scratch):
        self.project, self.storage, self.scratch = project, storage, scratch
        self.steps = []

    def ok(self, name, files=None, /, **arguments):
        reply = self.project.call(BY_NAME[name], files, **arguments)
        self.steps.append((name, reply))
        return reply

    def refused(self, name, files=None, /, **arguments):
        with pytest.raises(CrewlabelError) as raised:
            self.project.call(BY_NAME[name], files, **arguments)
        self.steps.append((name, type(raised.value), raised.value.code, str(raised.value)))

    def note(self, value):
        self.steps.append(("written", value))


def work(run):
    run.ok("ChangeSettings", budget=500, careless=False)
    run.refused("ChangeSettings", budget="many")
    run.refused("ChangeSettings", colour="red")
    run.ok("ReadSettings"), run.ok("Stop"), run.ok("Reopen"), run.ok("Encode"), run.ok("Refit"), run.ok("Check")
    run.ok("ReadStatus"), run.ok("ReadStatus", quick=True), run.ok("ReadLearningCurve")
    run.refused("ReadStatus", quick="perhaps")


def classes(run):
    run.ok("AddClass", name=7, items=NAMES[0])
    run.refused("AddClass", name="cat")
    run.ok("RenameClass", name=7, to="fox")
    run.refused("RenameClass", name="cow", to="ox")
    run.ok("DescribeClass", name="fox", description="Red", group="wild")
    run.ok("SplitClass", name="fox", into=["red", "grey"])
    run.refused("SplitClass", name="cat", into=["one"])
    run.ok("MergeClass", name="red", to="dog"), run.ok("RetireClass", name="grey"), run.ok("DeleteClass", name="grey")
    run.refused("DeleteClass", name="cat", question="size")
    run.ok("AllowNoneOfThese"), run.ok("Refit"), run.ok("SuggestClusters")
    run.ok("AddQuestion", name="size", classes=[1, 2, 3], kind="rating", only_if={"label": "dog"})
    run.refused("AddQuestion", name="mood", classes=["a", "b"], kind="essay")
    run.ok("ReadClasses")


def items(run):
    more = pd.DataFrame({"item": ["x", "y"], "site": ["north", "south"]})
    run.ok("AddItems", read_source(table_of(more), blobs(2)[0], silent), dry_run=True)
    assert run.project.call(BY_NAME["AddItems"], read_source(table_of(more), blobs(2)[0], silent)).new == 2
    run.ok("ReadColumns"), run.ok("ShowColumns", names="site"), run.ok("Refit"), run.ok("AccuracyBy", column="site")
    run.ok("ReadAdditions"), run.ok("DismissAddition", number=1), run.refused("DismissAddition", number=2)
    run.refused("ShowColumns", names=["planet"]), run.refused("AccuracyBy", column="planet")
    found = run.ok("FindItems", filter={"label": "dog", "order": "name"}, limit=3, page=1)
    run.refused("FindItems", filter={"show": "some"}), run.refused("FindItems", filter={"labeler": "zoe"})
    run.ok("ReadItem", key=found.items[0].item.key), run.refused("ReadItem", key="0")
    run.ok("ReadTexts", items=NAMES[:2])
    done = run.ok("ChangeItems", action="label", items=NAMES[:4], label="cat")
    run.refused("ChangeItems", action="label", items=NAMES[:4])
    run.ok("ReadChanges"), run.ok("UndoChange", number=done.number), run.refused("UndoChange", number=99)
    run.ok("RemoveItems", items=["x"]), run.refused("RemoveItems", items=["z"])
    run.ok("Decide", answers={NAMES[0]: {"label": "dog"}}), run.refused("Decide", answers={NAMES[0]: {"label": "cow"}})
    run.ok("DecideAlike", items=NAMES[:2], answers={"label": None})
    run.ok("ChangeExamples", items=NAMES[:1], label="cat"), run.ok("ReadExamples")
    run.ok("ReadEncoder")


def labelers(run):
    run.ok("Invite", labelers=["ann", "dee"]), run.refused("Invite", labelers=[""]), run.refused("Invite", labelers=[])
    run.ok("Revoke", labelers=["dee"]), run.ok("FindInvited", labelers=["ann", "dee", "eve"]), run.ok("Refit")
    run.ok("Pause", labelers=["bob"]), run.ok("Resume", labelers=["ann", "bob"]), run.refused("Pause", labelers=["zoe"])
    run.ok("ReadEvidence", labeler="bob"), run.refused("ReadEvidence", labeler="zoe")
    run.ok("OpenCrowdLink"), run.ok("ReadCrowd"), run.ok("CloseCrowdLink"), run.ok("ReadCrowd")
    run.ok("MakeOwnerLink"), run.ok("CountOwnerLinks"), run.ok("RevokeOwnerLinks")


def uploads(run):
    votes = run.scratch / "votes.csv"
    votes.write_text("item,labeler,label\ni020,dee,cat\ni021,eve,dog\n")
    shutil.copy(votes, (upload := upload_of(run.storage, "0123abcd")).path_for("votes.csv"))
    run.ok("PreviewUpload", upload, holds="votes")
    run.ok("ImportVotes", [votes], dry_run=True)
    run.refused("ImportVotes", [votes], trusted=True), run.refused("ImportVotes", [votes], picked=True)
    imported = run.ok("ImportVotes", [votes])
    run.ok("ReadImports"), run.ok("UndoImport", number=imported.number), run.refused("UndoImport", number=99)
    (guesses := run.scratch / "guesses.csv").write_text("item,label\ni020,cat\ni021,dog\n")
    run.ok("AddPredictions", [guesses], name="m", dry_run=True), run.ok("AddPredictions", [guesses], name="m")
    run.refused("AddPredictions", [guesses, votes], name="m")
    run.ok("ReadSheet", [guesses])


def downloads(run):
    run.ok("Export", written := io.BytesIO(), what="labels", probabilities=True), run.note(written.getvalue())
    run.refused("Export", io.BytesIO(), what="votes", probabilities=True)
    run.refused("Export", io.BytesIO(), question="size")
    run.ok("Export", folder := run.scratch / "onnx", what="model", format="onnx")
    run.note(sorted(path.name for path in folder.iterdir()))
    run.ok("BackUp", backup := run.scratch / "backup.zip"), run.note(backup.stat().st_mode & 0o777)
    assert zipfile.is_zipfile(backup)


def queue(run):
    run.ok("Refit"), run.ok("Postpone", items=NAMES[:1]), run.refused("Postpone", items=["z"])
    run.ok("AnswerItem", key="a", item=NAMES[1], answers={"label": "cat"})
    run.refused("AnswerItem", key="b", item=NAMES[1], answers={"label": "dog"})
    run.ok("CountUnreviewed"), run.ok("ReleaseItems", holder="page")
    run.ok("ReadGuess", key=run.ok("TakeFromQueue", goal="later", holder="page").items[0].key)
    run.ok("UndoAnswer", key="a"), run.ok("Refit"), run.ok("AdviseAudit")
    run.refused("AbandonAudit"), run.refused("StartAudit", size=0)
    run.ok("StartAudit", size=30), run.ok("AbandonAudit"), run.ok("StartAudit", size=30)
    run.ok("ReadAuditItems").sort()  # they come in a random order
    run.ok("AnswerAudit", answers={name: {"label": true_class(name)} for name in NAMES})
    run.ok("ChangeSettings", target=0.9), run.ok("CantTell", items=NAMES[:1]), run.ok("AskAgain")
    run.ok("TakeFromQueue"), run.ok("ReadCertificate")


def texts(run):
    run.ok("ReadMachineChoices"), run.refused("AddMachine", name="m", llm="large", endpoint="nowhere")
    run.ok("AddMachine", name="m", zero_shot=True, descriptions={"cat": "a pet"})
    run.ok("RunMachine", name="m"), run.refused("RunMachine", name="n"), run.ok("ReadTrial", name="m")
    run.ok("RemoveMachine", name="m"), run.refused("RemoveMachine", name="m")
    run.ok("AddMachine", name="judge", llm="tiny", endpoint="mock", limit=0), run.project.decide({NAMES[0]: "cat"})
    run.ok("ReadFailures", name="judge"), run.ok("CompareInstructions", name="judge")
    run.ok("TryInstructions", name="judge", instructions="Look."), run.ok("DropInstructions", name="judge")
    run.refused("AdoptInstructions", name="judge"), run.ok("TryInstructions", name="judge", instructions="Look.")
    run.ok("AdoptInstructions", name="judge")
    run.ok("ChangeEncoder", name=run.project.encoder().name), run.ok("CompareEncoders", names=["multilingual"])


def written(run):
    run.ok("AddQuestion", name="why", kind="written")
    run.ok("Decide", answers={name: {"why": "too short"} for name in NAMES[:3]}), run.ok("CountWritten")
    run.ok("GroupWritten", question="why"), run.refused("GroupWritten", question="how")
    run.ok("MakeClass", name="short", items=NAMES[:3], written="why")
    run.refused("MakeClass", name="short", items=["z"], written="why")
    run.ok("ReadLeanings")


def numbers(run):
    run.ok("ReadProportions"), run.ok("ReadAgreement"), run.ok("ReadGroupings"), run.ok("ReadRanking")
    run.ok("Decide", answers={name: {"label": "b" if name < "i020" else "a"} for name in NAMES})
    run.ok("ReadProportions", by="a_from"), run.refused("ReadProportions", by="colour")
    run.ok("ReadRanking", new_prompts=True), run.ok("ReadReport", by="a_from"), run.ok("ReadReport", quick=True)


def given(run):
    run.ok("ReadShape"), run.ok("Refit"), run.ok("ReadIssues"), run.ok("ReadIssues", section="duplicates", page=1)
    run.refused("ReadIssues", section="all"), run.refused("Export", io.BytesIO(), split=True)
    for what in ("changes", "corrected"):
        run.ok("Export", file := io.BytesIO(), what=what), run.note(file.getvalue())


def pipelines(run):
    with receiving() as receiver, mock.patch.dict(os.environ, CREWLABEL_RECEIVERS=f"ours={receiver.url}"):
        run.ok("ReadReceivers"), run.refused("AddWebhook", receiver="theirs")
        secret = run.ok("AddWebhook", receiver="ours", events="labeler.paused").secret
        run.refused("SendTestEvent", receiver="ours")
        receiver.secret = secret
        run.ok("SendTestEvent", receiver="ours"), run.ok("ReadWebhooks")
        run.ok("RemoveWebhook", receiver="ours"), run.refused("RemoveWebhook", receiver="ours")
    cursor = run.ok("FetchChangedLabels").cursor
    run.ok("RemoveItems", items=NAMES[:1]), run.ok("FetchChangedLabels", cursor=cursor)
    run.refused("FetchChangedLabels", cursor="yesterday")


def published(run):
    run.refused("UseModelVersion", version=1), run.refused("PublishModel", accuracy=0.9), run.ok("CountRandomAnswers")
    run.project.decide({name: true_class(name) for name in NAMES}, sampled=True)
    run.ok("PublishModel", dry_run=True), run.ok("PublishModel"), run.ok("PublishModel", accuracy=0.7)
    run.ok("UseModelVersion", version=1), run.ok("ReadModelVersions"), run.ok("ExportModelVersion", io.BytesIO())
    run.ok("MakePredictToken", name="desk", collect=True), run.refused("MakePredictToken", name="desk")
    run.ok("EndPredictToken", name="desk"), run.refused("EndPredictToken", name="desk"), run.ok("ReadPredictTokens")


SCRIPTS = [given, numbers, work, classes, items, labelers, uploads, downloads, queue, texts, written]
SCRIPTS += [published, pipelines]


def template(script, folder):
    """Make the project that a script starts from, and return its owner's token."""
    pool, features = pd.DataFrame({"item": NAMES}), blobs(30)[0]
    if script is texts:
        pool, features = pool.assign(text=[f"{true_class(name)} {name}" for name in NAMES]), None
    rows = [(name, labeler, true_class(name)) for name in NAMES[:20] for labeler in ("ann", "bob", "cy")]
    if script is numbers:
        pool, rows = pairs(30).assign(item=NAMES), [(name, labeler, "ab"[name < "i009"]) for name, labeler, _ in rows]
    options = {"on_warning": bool}
    if script is given:
        pool, options["labels"] = pool.assign(pet=list(map(given_class, range(30)))), "pet"
    with Project.create(folder / "job", pool, None if script is numbers else CLASSES, features, **options) as project:
        project.import_votes(pd.DataFrame(rows, columns=["item", "labeler", "label"]))
        return project.owner_link().rpartition("/")[2]


def recorded(script, folder, way, token):
    shutil.copytree(folder / "job", folder / way / "job")
    with ExitStack() as stack:
        project = stack.enter_context(Project.open(folder / way / "job", on_warning=bool))
        storage = project.storage
        if way == "there":
            url = stack.enter_context(serving_on_demand(storage)).url
            project = stack.enter_context(Project.connect(url, token, on_warning=bool))
        script(run := Record(project, storage, folder / way))
    return run


@pytest.mark.parametrize("script", SCRIPTS)
def test_both_transports_give_the_same_replies_and_errors(tmp_path, script, endpoint):
    endpoint.answer = lambda _: failure(402)  # so that no reply depends on how far a server has come
    token = template(script, tmp_path)
    here, there = (recorded(script, tmp_path, way, token) for way in ("here", "there"))
    for own, other in zip(here.steps, there.steps, strict=True):
        assert comparable(own) == comparable(other)


def test_the_scripts_run_every_operation():
    source = Path(__file__).read_text()
    assert [name for name in BY_NAME if f'run.ok("{name}"' not in source] == []


@pytest.mark.parametrize("declared", [{"route": "POST x"}, {"route": "GET x", "log": "Read"}])
def test_an_operation_that_changes_something_must_say_what_the_log_gets(declared):
    with pytest.raises(TypeError, match="needs `log`"):
        type("Undeclared", (base.Operation,), {}, **declared)
