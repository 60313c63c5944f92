"""The goals that show an item's label do not offer the items that wait in a random sample."""

import pandas as pd
import pytest
from support.data import CLASSES, true_class
from support.site import Site

from crewlabel import Project
from crewlabel.operations.queue import CountUnreviewed, Postpone, TakeFromQueue
from crewlabel.project.finishing.queueing import read_proof
from crewlabel.project.snapshots.files import newest_results

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(400)]})
pytestmark = [pytest.mark.usefixtures("seeded"), pytest.mark.filterwarnings("ignore:The items have no features")]


def offered(project, goal):
    return {item.name for item in project.call(TakeFromQueue, goal=goal, count=len(ITEMS)).items}


def sampled(project, names):
    with project.storage.database.reading() as tx:
        _, proof = read_proof(tx, newest_results(project.storage).labels)
    return set(ITEMS["item"][proof.is_walked]) & set(names)


def test_mending_leaves_out_the_sample_of_the_proof_until_the_target_is_dropped(tmp_path):
    with Project.create(tmp_path / "job", ITEMS, CLASSES, None, target=0.8) as project:
        for labeler in ("ann", "bob"):
            project.import_votes(ITEMS.assign(labeler=labeler, label=ITEMS["item"].map(true_class)))
        undecided = set(ITEMS["item"])
        while not (sample := sampled(project, items := project.owner_queue(5))):
            assert items
            project.decide({item: true_class(item) for item in items})
            undecided -= set(items)

        hidden = undecided - offered(project, "mend")
        assert sample <= hidden == sampled(project, project.owner_queue(len(hidden)))
        assert project.call(CountUnreviewed).in_proof == len(hidden)
        assert "drawn for the target" in Site(project).get("/owner/queue?goal=mend").text
        project.call(Postpone, items=sorted(undecided))
        assert not offered(project, "later") & hidden

        project.settings(target=None)
        assert offered(project, "later") == undecided
