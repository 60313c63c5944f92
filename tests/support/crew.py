"""Acting on a project as its labelers would."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from crewlabel.client.project import local_project
from crewlabel.progress import silent
from crewlabel.project.exchange.tables import project_table
from crewlabel.project.items.adding import add_source
from crewlabel.project.items.columns import read_columns
from crewlabel.project.items.showing import render_item
from crewlabel.project.items.sources import read_source
from crewlabel.project.labelers import crowd_link, labeling
from crewlabel.project.labelers.invitations import identify, invite
from crewlabel.project.review import decisions
from crewlabel.store import integrity, items, places, votes
from crewlabel.worker.access import Worker
from support.data import CLASSES, true_class


def join(project, *names):
    """Invite, and return the labelers' numbers."""
    return [identify(project, invitation.token).id for invitation in invite(project, list(names))]


def names_by_key(project):
    with project.database.reading() as tx:
        names, keys = items.names_and_keys(tx)
    return dict(zip(keys, names, strict=True))


def vote_rightly(project, labeler, count):
    names = names_by_key(project)
    for lease in labeling.claim(project, labeler, count).leases:
        labeling.submit(project, labeler, lease.name, {"label": true_class(names[lease.key])})


def vote_wrongly(project, labeler, count):
    names = names_by_key(project)
    for lease in labeling.claim(project, labeler, count).leases:
        wrong = CLASSES[CLASSES.index(true_class(names[lease.key])) - 1]
        labeling.submit(project, labeler, lease.name, {"label": wrong})


def crowd_with_a_contrarian(project):
    """Three who answer rightly, and `bad`, who never does. Returns their numbers; nothing is refitted."""
    *careful, bad = join(project, "ann", "bob", "cy", "bad")
    for labeler in careful:
        vote_rightly(project, labeler, 25)
    vote_wrongly(project, bad, 20)
    return *careful, bad


def live_votes(project):
    """(labeler, class, counted) of each vote, once the database has passed its check."""
    with project.database.reading() as tx:
        assert integrity.problems(tx) == []
        return [(vote.labeler, vote.label, vote.counted) for vote in votes.named(tx)]


def at_once(work, arguments):
    arguments = list(arguments)
    start = Barrier(len(arguments))

    def run(argument):
        start.wait()
        return work(argument)

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(run, arguments))


def eventually(condition, seconds=120):
    """The limit is generous, since a worker shares the cores with other tests."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def let_leases_expire(project):
    """As if their time had run out, and somebody else had then asked for work."""
    with project.database.writing() as tx:
        places.expire_overdue(tx, time.time() + 10**6)


def sign_up(project, participant):
    """Come in by a new open link, and return the labeler's number."""
    return crowd_link.sign_up(project, crowd_link.open_link(project).rpartition("/")[2], participant)[0].id


def worker_of(project):
    """The worker as a command has it, which refits in this process unless a server does."""
    return Worker(project, may_run_here=True)


def refit(project):
    return worker_of(project).results()


def table_of(project, what, *args, **options):
    return project_table(project, worker_of(project), what, *args, **options)


def labels_of(project):
    return table_of(project, "labels").whole()


def labelers_of(project):
    return table_of(project, "labelers").whole()


def pay_of(project):
    return table_of(project, "pay").whole()


def decide(project, names, answers):
    """Give all these items the same labels of the owner's."""
    decisions.decide(project, dict.fromkeys(names, answers))


def content(project, labeler, key):
    return render_item(project, labeler, key).body


def export_as(project, format_name, target, question=None):
    return local_project(project, on_warning=bool).export(target, format=format_name, question=question)


def add_items(project, path, features=None):
    return add_source(project, read_source(path, features, silent, remembered=read_columns(project).roles))
