"""`Project` on a folder of this machine: each method calls a use case."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any, BinaryIO, Self

import pandas as pd

from crewlabel.client.arguments import as_text
from crewlabel.client.project import OnWarning, Project
from crewlabel.formats.tables.table import ReadOptions, TableSource
from crewlabel.library.certificates import Certificate
from crewlabel.library.model import Model
from crewlabel.progress import Progress, silent
from crewlabel.project.exchange import exporting, import_log, importing
from crewlabel.project.exchange.exporting import Exported, ExportRequest
from crewlabel.project.exchange.import_log import Import, Undone
from crewlabel.project.exchange.importing import Imported
from crewlabel.project.finishing import queueing
from crewlabel.project.finishing.progress import read_certificate
from crewlabel.project.finishing.queueing import Queue
from crewlabel.project.folder import backups, checking
from crewlabel.project.folder.checking import CheckReport
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import Added, add_source
from crewlabel.project.items.sources import Source
from crewlabel.project.labelers import crowd_link, invitations, pausing
from crewlabel.project.labelers.invitations import Invitation
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.project.machines import managing
from crewlabel.project.machines.importing import import_predictions
from crewlabel.project.machines.managing import MachinePlan
from crewlabel.project.machines.status import TrialAnswer, read_trial
from crewlabel.project.review import auditing, decisions
from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.project.settings import changing, classes
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.status import Status, read_status
from crewlabel.worker.access import Worker


class LocalProject(Project):
    """A project whose folder this process has open. With `in_server`, slow work is left to the worker's process."""

    def __init__(
        self,
        storage: ProjectStorage,
        progress: Progress | None = None,
        on_warning: OnWarning | None = None,
        *,
        in_server: bool = False,
    ) -> None:
        self.storage, self._progress, self._on_warning = storage, progress or silent, on_warning
        self.worker = Worker(
            storage, may_run_here=not in_server, progress=self._progress, warn=lambda text: self._warn({}, [text])
        )

    @classmethod
    def from_plan(cls, folder: Path, plan: Plan, progress: Progress | None, on_warning: OnWarning | None) -> Self:
        """Make a project and open it. Its items are encoded when a result first needs them."""
        added = create_project(folder, plan, progress or silent)
        project = cls(ProjectStorage(folder), progress, on_warning)
        project._warn(added.left_out, added.warnings)
        return project

    def close(self) -> None:
        self.storage.close()

    def status(self) -> Status:
        return read_status(self.storage)

    def refit(self) -> None:
        self.worker.results()

    def _settings(self, changes: dict[str, str]) -> Settings:
        return changing.change_settings(self.storage, changes) if changes else changing.read_settings(self.storage)

    def stop(self) -> None:
        changing.stop(self.storage)

    def reopen(self) -> None:
        changing.reopen(self.storage)

    def _backup(self, output: Path) -> list[str]:
        return backups.back_up(self.storage, output)

    def check(self) -> CheckReport:
        return checking.check(self.storage, self._progress)

    def _add(self, source: Source) -> Added:
        return add_source(self.storage, source)

    def _set_removed(self, items: list[str], *, removed: bool) -> None:
        decisions.set_removed(self.storage, items, removed=removed)

    def add_class(self, name: Hashable, question: str | None = None) -> None:
        classes.add_class(self.storage, question, as_text(name))

    def rename_class(self, name: Hashable, to: Hashable, question: str | None = None) -> None:
        classes.rename_class(self.storage, question, as_text(name), as_text(to))

    def merge_class(self, name: Hashable, into: Hashable, question: str | None = None) -> None:
        classes.merge_class(self.storage, question, as_text(name), as_text(into))

    def _set_examples(self, items: list[str], question: str | None, label: str, *, shown: bool) -> None:
        decisions.set_examples(self.storage, items, question, label, shown=shown)

    def examples(self) -> pd.DataFrame:
        rows = [(each.question, each.label, each.item.name) for each in decisions.read_examples(self.storage)]
        return pd.DataFrame(rows, columns=["question", "label", "item"], dtype=str)

    def _invite(self, labelers: list[str], *, only_new: bool) -> list[Invitation]:
        return invitations.invite(self.storage, labelers, only_new=only_new)

    def _revoke(self, labelers: list[str]) -> None:
        invitations.revoke(self.storage, labelers)

    def _set_paused(self, labelers: list[str], *, paused: bool) -> list[str]:
        return pausing.pause(self.storage, labelers) if paused else pausing.resume(self.storage, labelers)

    def _evidence(self, labeler: str) -> LabelerReport:
        return pausing.read_report(self.storage, labeler, blind=True)

    def open_crowd_link(self) -> str:
        return crowd_link.open_link(self.storage)

    def close_crowd_link(self) -> None:
        crowd_link.close_link(self.storage)

    def owner_link(self) -> str:
        return invitations.owner_link(self.storage)

    def revoke_owner_links(self) -> None:
        invitations.revoke_owner_links(self.storage)

    def _import(self, tables: list[TableSource], reading: ReadOptions, *, trusted: bool, confirmed: bool) -> Imported:
        if trusted:
            return importing.import_labels(self.storage, tables, reading, confirmed=confirmed)
        return importing.import_votes(self.storage, tables, reading)

    def imports(self) -> list[Import]:
        return import_log.read_imports(self.storage)

    def _undo_import(self, number: int) -> Undone:
        return import_log.undo_import(self.storage, number)

    def _decide(self, labels: dict[str, dict[str, Any]], *, picked: bool) -> None:
        decisions.decide(self.storage, labels, picked=picked)

    def _add_machine(self, name: str, plan: MachinePlan) -> list[str]:
        return managing.add_machine(self.storage, name, plan)

    def _add_predictions(self, name: str, source: TableSource, question: str | None, reading: ReadOptions) -> list[str]:
        return import_predictions(self.storage, name, source, question, reading, self.worker.encode)

    def _continue_machine(self, name: str, limit: int | None) -> None:
        managing.continue_machine(self.storage, name, limit)

    def _run_machines(self) -> None:
        self.worker.run_machines()

    def remove_machine(self, name: str) -> None:
        managing.remove_machine(self.storage, as_text(name))

    def _trial(self, name: str) -> list[TrialAnswer]:
        return read_trial(self.storage, name)

    def _owner_queue(self, count: int) -> Queue:
        return queueing.owner_queue(self.storage, self.worker, count)

    def _set_unclear(self, items: list[str], *, unclear: bool) -> None:
        queueing.set_unclear(self.storage, items, unclear=unclear)

    def certificate(self) -> Certificate | None:
        self.refit()
        with self.storage.database.reading() as tx:
            return read_certificate(tx)

    def audit_advice(self) -> Advice | None:
        return auditing.advise(self.storage)

    def _start_audit(self, size: int) -> Audit:
        return auditing.start_audit(self.storage, self.worker, size)

    def audit_items(self) -> list[str]:
        return [item.name for item, answered in auditing.open_sample(self.storage) if not answered]

    def _answer_audit(self, answers: dict[str, dict[str, Any]]) -> Audit:
        return auditing.answer_audit(self.storage, answers)

    def abandon_audit(self) -> None:
        auditing.abandon_audit(self.storage)

    def _export(self, request: ExportRequest, target: Path | BinaryIO) -> Exported:
        return exporting.export(self.storage, self.worker, request, target)

    def _models(self) -> list[Model]:
        return self.worker.models()
