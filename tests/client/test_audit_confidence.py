"""An audit proves a target with the owner's confidence."""

import pandas as pd
from support.data import blobs, true_class

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(900)]})


def test_forty_right_answers_prove_the_target_only_at_a_confidence_that_they_have(create):
    project = create(ITEMS, features=blobs(900, noise=0.05)[0], target=0.9, confidence=0.9999)
    project.import_votes(ITEMS.assign(labeler="ann", label=ITEMS["item"].map(true_class)))
    project.refit()
    strict_size = project.audit_advice().for_target
    project.start_audit(40)
    (score,) = project.answer_audit({item: true_class(item) for item in project.audit_items()}).scores
    assert (score.overall.right, score.confidence, project.status().stopped) == (40, 0.9999, None)
    assert score.bound < 0.8 < 0.9 < score.overall.low
    assert strict_size > 90

    project.settings(confidence=0.95)
    assert (project.status().stopped, project.status().audits[0].scores[0].bound) == ("target", score.overall.low)
    project.settings(confidence=0.9999)
    assert (project.status().stopped, project.status().audits[0].scores[0].bound) == (None, score.bound)
