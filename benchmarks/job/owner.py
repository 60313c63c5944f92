"""A simulated owner, who is always right and answers what the project's queue asks."""

from collections.abc import Collection, Iterator

import pandas as pd

from crewlabel import Project
from crewlabel.library.tables import DEFAULT_QUESTION
from crewlabel.operations.queue import AnswerItem, TakeFromQueue
from job.schedule import next_refit


def work(project: Project, truth: pd.Series, budgets: Collection[int] = ()) -> Iterator[int]:
    """Answer until the queue is empty or the last of the `budgets` is spent, and yield the count after each refit."""
    spent, goal = 0, "target" if project.settings().target else "mend"
    project.refit()
    yield spent
    while spent < max(budgets, default=len(truth)):
        count = next_refit(spent, len(truth), budgets) - spent
        if not (asked := [item.name for item in project.call(TakeFromQueue, count=count, goal=goal).items]):
            return
        for item in asked:  # as the queue's page sends them
            spent += 1
            project.call(AnswerItem, key=str(spent), item=item, answers={DEFAULT_QUESTION: truth[item]}, goal=goal)
        yield spent
