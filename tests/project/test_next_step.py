import numpy as np
import pandas as pd
from support.crowds import votes_of

from crewlabel import Project
from crewlabel.project.next_step import attention, next_step
from crewlabel.store import project_row


def test_once_votes_no_longer_help_the_owner_is_asked_about_the_least_sure_items(tmp_path):
    truth = np.arange(120) % 2
    answers = np.tile(truth[:, None], 4)
    answers[:20] = np.random.default_rng(0).permuted(np.tile([0, 0, 1, 1], (20, 1)), axis=1)
    with Project.create(tmp_path / "job", pd.DataFrame({"item": range(120)}), [0, 1], on_warning=print) as project:
        project.import_votes(votes_of(answers))
        project.refit()
        assert project.status().questions[0].split is None
        with project.storage.database.writing() as tx:
            project_row.change(tx, stopped="settled")
        status = project.status()
        asked = status.questions[0].split.items
        assert next_step(status).action == "Label 10 doubtful items"
        assert attention(status) == ["Votes leave some labels in doubt"]
        assert set(asked) == set(project.owner_queue(10, goal="mend")) < set(map(str, range(20)))

        project.decide({item: truth[int(item)] for item in asked}, sampled=True)
        project.refit()
        assert next_step(project.status()).action == "Prove the quality"
