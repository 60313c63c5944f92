"""Noticing the events that no transaction records: a budget that a vote has spent, and faults."""

import socket
from collections.abc import Sequence

from crewlabel.project.folder.health import KINDS, Problem
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import events, project_row, stops

DISK = "disk"  # the kind of fault in which nothing can be stored, not even its event


def notice_stop(project: ProjectStorage) -> None:
    """Record a stop that no refit has noted yet. This writes only if there is one."""
    with project.database.reading() as tx:
        if stops.is_noted(tx):
            return
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        stops.note(tx)


def fault_data(fault: Problem) -> dict[str, str]:
    """Return what an event says of a fault."""
    return {"kind": fault.kind, "message": fault.message, "host": socket.gethostname()}


def note_faults(project: ProjectStorage, faults: Sequence[Problem]) -> None:
    """Record those of this host's present faults that are new, apart from the disk's, and note those that have ended.

    Each host has its own, since one may lack files that another has.
    """
    present = {fault.kind: fault for fault in faults}
    for kind in (kind for kind in KINDS if kind != DISK):
        subject, state = f"{kind} on {socket.gethostname()}", "fault" if kind in present else None
        with project.database.reading() as tx:
            if events.known_state(tx, subject) == state:
                continue
        with project.database.writing() as tx:
            project_row.read(tx, lock=True)
            if events.note_state(tx, subject, state):
                events.record(tx, "project.fault", **fault_data(present[kind]))
