"""Write a small project, its backup and model files as this version stores them: `keep_format.py NEW_FOLDER`.

The photos are drawn and the labelers simulated. The tests open every such folder in tests/release/stored.
"""

import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.chat_server import chat_server, completion
from support.crew import labels_of, names_by_key, worker_of
from support.data import CLASSES, blobs, true_class, write_photos
from support.labelled import labelled
from support.stored import contents
from support.streams import Stream

from crewlabel import Learner, Project, load_model
from crewlabel.client.project import local_project
from crewlabel.operations.queue import Postpone
from crewlabel.project.exchange.importing import import_labels, import_votes
from crewlabel.project.exchange.predicting import predict
from crewlabel.project.folder.backups import back_up
from crewlabel.project.folder.creating import Plan, QuestionPlan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items import adding_uploads
from crewlabel.project.labelers import crowd_link, invitations, labeling, pausing
from crewlabel.project.review import auditing, decisions
from crewlabel.project.review.bulk_actions import apply_action
from crewlabel.project.review.gallery import Filter
from crewlabel.project.settings import classes
from crewlabel.worker.encoding import encode_waiting

SETTINGS = {"budget": "200", "price": "0.02", "currency": "EUR", "target": "0.9", "instructions": "Name the shape ✓"}


def make_project(folder: Path, scratch: Path) -> None:
    """Its photos go in as uploads, since only those have no path of this machine."""
    photos, tags = write_photos(scratch / "photos", 18), QuestionPlan("tags", ["round", "red"], kind="multi_label")
    why = QuestionPlan("why", [], kind="written")
    encoder = "hog-lcc:8+hog-lcc:9"  # two that need no download
    create_project(folder, Plan(photos, [*CLASSES, "fowl"], encoder=encoder, questions=[tags, why], settings=SETTINGS))
    with ProjectStorage(folder) as project:
        for photo in photos.iterdir():
            shutil.copyfile(photo, adding_uploads.upload_of(project, "0123abcd").path_for(photo.name))
        adding_uploads.add_uploaded(project, adding_uploads.upload_of(project, "0123abcd"))
        encode_waiting(project)


def cast_votes(project: ProjectStorage, scratch: Path) -> dict[str, str]:
    """Every kind that there is. Returns the tokens by name."""
    tokens = {each.labeler: each.token for each in invitations.invite(project, [f"simulated-{n}" for n in range(5)])}
    tokens["participant"] = crowd_link.sign_up(
        project, crowd_link.open_link(project).rpartition("/")[2], "participant"
    )[1]
    names = names_by_key(project)
    for labeler in range(6):
        *leases, skipped, undone = labeling.claim(project, labeler, 14).leases
        for lease in leases:
            right = true_class(names[lease.key])
            labeling.submit(project, labeler, lease.name, {"label": "fowl" if labeler == 3 else right})
            if labeler != 3:
                answers = {"label": right, "tags": ["round", "red"] * (right == "cat"), "why": f"Like a {right} ✓"}
                labeling.submit(project, labeler, lease.name, answers, seq=2)
        labeling.submit(project, labeler, skipped.name, {}, skip="broken" if labeler == 0 else "unsure")
        labeling.submit(project, labeler, undone.name, {"label": "dog"})
        labeling.submit(project, labeler, undone.name, {}, seq=2)
    (scratch / "votes.csv").write_text("item,labeler,label,question\ni000.jpg,imported,cat,label\n")
    import_votes(project, [scratch / "votes.csv"])
    (scratch / "labels.csv").write_text("item,label,question\ni001.jpg,dog,label\n")
    import_labels(project, [scratch / "labels.csv"])
    return tokens | {"owner": invitations.owner_link(project).rpartition("/")[2]}


def add_machines(folder: Path) -> None:
    """Predictions from a table, and a mock language model's. Class names would need a large download to open."""
    with Project.open(folder, on_warning=print) as project, chat_server() as server:
        names = pd.Series([f"i{number:03}.jpg" for number in range(12)])
        project.add_machine("table", pd.DataFrame({"item": names, "label": names.map(true_class)}), question="label")
        os.environ["CREWLABEL_ENDPOINTS"] = f"mock={server.url}"
        server.answer = lambda _: completion('{"reason": "It has wings.", "answer_1": "fowl", "answer_2": ["red"]}')
        options = {"limit": 2, "prices": (1, 2), "descriptions": {"cat": "a disc"}, "reasons": True, "effort": "low"}
        project.add_machine("mock", llm="tiny", endpoint="mock", **options)
        project.try_instructions("mock", "Look at the colour.")


def draw_samples(folder: Path) -> None:
    """One that the owner states, and one for a margin."""
    with Project.open(folder, on_warning=print) as project:
        project.decide({f"i{number:03}.jpg": ["red"] for number in (3, 6, 9)}, "tags", sampled=True)
        project.settings(margin=0.05, overlap=3)
        project.owner_queue(12, "margin")
        project.settings(margin=None)


def act_as_owner(project: ProjectStorage) -> None:
    labels_of(project)
    pausing.pause(project, ["simulated-2", "simulated-3"])
    pausing.resume(project, ["simulated-2"])
    invitations.revoke(project, ["simulated-4"])
    classes.merge_class(project, "label", "fowl", "bird")
    classes.rename_class(project, "tags", "round", "disc")
    classes.describe_class(project, "label", "cat", "A red disc", "Pets")
    classes.allow_none(project, "label")
    decisions.set_examples(project, ["i000.jpg"], "label", "cat", shown=True)
    apply_action(project, "remove", ["i017.jpg"])
    apply_action(project, "dismiss", Filter(show="broken"))
    local_project(project).call(Postpone, items=["i003.jpg"])
    auditing.start_audit(project, worker_of(project), 4)
    sample = [item.name for item, _ in auditing.open_sample(project)]
    auditing.answer_audit(project, {name: {"label": true_class(name), "tags": []} for name in sample})
    auditing.start_audit(project, worker_of(project), 2)
    labels_of(project)


def start_the_queue(folder: Path) -> None:
    """A round of the proof with its uploads, a certificate, and an unclear item."""
    with Project.open(folder, on_warning=print) as project:
        project.settings(targets="accuracy in label 0.7", target=None, owner_price=0.1)
        project.cant_tell(project.owner_queue(1))
        while names := project.owner_queue(2):
            project.decide({name: true_class(name) for name in names}, "label")
        assert project.certificate()
        project.reopen()
        project.refit()


def keep_models(project: ProjectStorage, folder: Path) -> dict[str, object]:
    """What each says of the project's photos, or of generated features."""
    said: dict[str, object] = {}
    for model in worker_of(project).models():
        model.save(path := folder / f"photos-{model.question}.npz")
        table, _ = predict([load_model(path)], project.folder / "uploads", probabilities=True)
        said[path.name] = table.filter(like="p_").to_dict("list")
    features, truth = blobs(30)
    np.save(folder / "features.npy", features)
    for kernel in ("rbf", "linear"):
        learner = Learner(features, CLASSES, strategy="cal", kernel=kernel)
        for row in range(0, 30, 2):
            learner.tell(f"simulated-{row % 7}", row, CLASSES[truth[row]])
        learner.model().save(path := folder / f"features-{kernel}.npz")
        said[path.name] = learner.probabilities(features).add_prefix("p_").to_dict("list")
    with tempfile.TemporaryDirectory() as scratch:
        table, asked = pd.DataFrame({"item": range(30)}), {"ratings": {"stars": [0, 1, 2]}}
        with Project.create(Path(scratch, "job"), table, ["first", "rest"], features, **asked) as changed:
            changed.import_votes(table.assign(labeler="simulated-0", question="stars", label=truth))
            changed.import_votes(
                table.assign(labeler="simulated-1", question="label", label=np.where(truth, "rest", "first"))
            )
            changed.split_class("rest", ["second", "third"], "label")
            for name, question in (("nested", "label"), ("ordered", "stars")):
                (model := changed.model(question)).save(path := folder / f"features-{name}.npz")
                said[path.name] = (
                    pd.DataFrame(model.predict_proba(features), columns=model.classes).add_prefix("p_").to_dict("list")
                )
    return said


def keep_model_of_pairs(folder: Path, scratch: Path) -> dict[str, object]:
    """What it says of pairs of the project's photos, which pairs.csv names."""
    photos = sorted(path.relative_to(folder) for path in (folder / "project/uploads").rglob("*.jpg"))
    table = pd.DataFrame({"item": range(9), "a": photos[:9], "b": photos[9:][::-1]})
    table.to_csv(folder / "pairs.csv", index=False)
    with Project.create(scratch / "pairs", folder / "pairs.csv", encoder="hog-lcc:8") as project:
        project.import_votes(table[["item"]].assign(labeler="simulated-0", label=["a", "tie", "b"] * 3))
        project.model().save(folder / "pairs.npz")
        return {
            "pairs.npz": project.predict(folder / "pairs.csv", probabilities=True).filter(like="p_").to_dict("list")
        }


def keep_given_labels(folder: Path, scratch: Path) -> str:
    """A backup of a project whose items came with labels. Returns its corrected table."""
    table, features = labelled(30, "pet")
    table.assign(note="✓").to_csv(scratch / "pets.csv", sep=";", index=False)
    with Project.create(scratch / "given", scratch / "pets.csv", features=features, labels="pet") as project:
        project.decide({name: true_class(name) for name in table["item"]})
        project.backup(folder / "given.zip")
        project.export(scratch / "corrected.csv", "corrected")
    return (scratch / "corrected.csv").read_text(encoding="utf-8")


def keep_classifier_at_work(folder: Path, scratch: Path) -> dict[str, object]:
    """A backup of a project with drift, a published model of two questions, a token, a webhook and a cursor."""
    stream, os.environ["CREWLABEL_RECEIVERS"] = Stream(), "desk=http://127.0.0.1:9/"
    items, features = stream.take(90)
    with Project.create(scratch / "stream", items, CLASSES, features, ratings={"stars": [1, 2]}) as project:
        labels = stream.labels(items["item"][:60]).items()
        project.decide({item: {"label": own, "stars": 1 + (own == "cat")} for item, own in labels}, sampled=True)
        project.publish_model(accuracy=0.8)
        project.add(*stream.take(30, unseen=10))
        secrets = {"token": project.make_predict_token("desk"), "secret": project.add_webhook("desk")}
        cursor = project.changed_labels()[1]
        project.backup(folder / "at-work.zip")
        said = project.published_model(1).predict(features, accuracy=0.8)
        return secrets | {"cursor": cursor, "features": features.tolist(), "said": said.to_dict("list")}


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        make_project(folder / "project", Path(scratch))
        with ProjectStorage(folder / "project") as project:
            tokens = cast_votes(project, Path(scratch))
            add_machines(folder / "project")
            draw_samples(folder / "project")
            act_as_owner(project)
            start_the_queue(folder / "project")
            back_up(project, folder / "backup.zip")
            expected = {"tokens": tokens, "contents": contents(project)}
            expected["models"] = keep_models(project, folder) | keep_model_of_pairs(folder, Path(scratch))
            expected["corrected"] = keep_given_labels(folder, Path(scratch))
            expected["at_work"] = keep_classifier_at_work(folder, Path(scratch))
            with project.database.autocommit() as tx:
                tx.exec_driver_sql("VACUUM")  # or the photos' first paths would linger in free pages
    for lock in folder.rglob("*.lock"):
        lock.unlink()
    (folder / "expected.json").write_text(json.dumps(expected, default=asdict, sort_keys=True) + "\n")
    print(f"Wrote {folder}. Commit it.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
