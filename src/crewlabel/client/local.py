"""`Project` on a folder of this machine: each method calls a use case."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, Self

import pandas as pd

from crewlabel.client.arguments import as_text
from crewlabel.client.project import OnWarning, Project
from crewlabel.formats.tables.table import ReadOptions, TableSource
from crewlabel.library.certificates import Certificate
from crewlabel.library.model import Model
from crewlabel.models.votes import Choice
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.changing import change_encoder
from crewlabel.project.encoding.comparing import request_comparison
from crewlabel.project.encoding.status import EncoderStatus, read_encoder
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
from crewlabel.project.items.adding import Added, add_source, preview_source
from crewlabel.project.items.columns import Columns, ValueScore, read_columns, scores_by_value, show_columns
from crewlabel.project.items.sources import Source
from crewlabel.project.labelers import crowd_link, invitations, pausing
from crewlabel.project.labelers.invitations import Invitation
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.project.machines import managing
from crewlabel.project.machines.importing import import_predictions
from crewlabel.project.machines.managing import MachinePlan
from crewlabel.project.machines.status import TrialAnswer, read_trial
from crewlabel.project.review import auditing, bulk_actions, decisions, gallery
from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.project.review.bulk_actions import Action, BulkAction
from crewlabel.project.review.clusters import Cluster, suggest_clusters
from crewlabel.project.review.gallery import Filter, Tile
from crewlabel.project.settings import changing, classes
from crewlabel.project.settings.classes import ClassRow
from crewlabel.project.settings.declarations import LARGEST, Settings
from crewlabel.project.settings.questions import QuestionPlan, add_question
from crewlabel.project.status import Status, read_status
from crewlabel.questions import Answer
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
        cluster: str | None = None,
    ) -> None:
        self.storage, self._progress, self._on_warning = storage, progress or silent, on_warning
        self.worker = Worker(
            storage,
            may_run_here=not in_server,
            progress=self._progress,
            warn=lambda text: self._warn({}, [text]),
            cluster=cluster,
        )

    @classmethod
    def from_plan(
        cls,
        folder: Path,
        plan: Plan,
        progress: Progress | None,
        on_warning: OnWarning | None,
        tell: Callable[[str], object] = bool,
        cluster: str | None = None,
    ) -> Self:
        """Make a project and open it, and `tell` how its items were read. They are encoded when a result needs them."""
        added = create_project(folder, plan, progress or silent)
        tell(added.understood)
        project = cls(ProjectStorage(folder), progress, on_warning, cluster=cluster)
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

    def encoder(self) -> EncoderStatus:
        return read_encoder(self.storage)

    def _change_encoder(self, name: str, precision: str | None) -> None:
        change_encoder(self.storage, name, precision, self._progress)

    def _compare_encoders(self, names: list[str]) -> None:
        request_comparison(self.storage, names)
        self.worker.compare_encoders()

    def _add(self, source: Source, *, overwrite: bool, dry_run: bool) -> Added:
        return (preview_source if dry_run else add_source)(self.storage, source, overwrite=overwrite)

    def _browse(self, wanted: Filter, limit: int | None) -> list[Tile]:
        return gallery.browse(self.storage, wanted, size=LARGEST if limit is None else limit)[1]

    def _apply_action(self, action: Action, items: list[str], label: Answer | None, question: str | None) -> BulkAction:
        return bulk_actions.apply_action(self.storage, action, items, label, question)

    def _undo_action(self, number: int) -> Undone:
        return bulk_actions.undo_action(self.storage, number)

    def _set_removed(self, items: list[str], *, removed: bool) -> None:
        decisions.set_removed(self.storage, items, removed=removed)

    def _classes(self) -> list[ClassRow]:
        return classes.read_classes(self.storage)

    def _change_class(self, change: str, question: str | None, **details: Any) -> None:
        classes.CLASS_CHANGES[change](self.storage, question, **details)

    def _add_question(self, plan: QuestionPlan) -> list[str]:
        return add_question(self.storage, plan)

    def _clusters(self, question: str | None) -> list[Cluster]:
        return suggest_clusters(self.storage, question)

    def columns(self) -> Columns:
        return read_columns(self.storage)

    def _show_columns(self, names: list[str]) -> None:
        show_columns(self.storage, names)

    def _accuracy_by(self, column: str, question: str | None) -> list[ValueScore]:
        return scores_by_value(self.storage, column, question)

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

    def _import(
        self,
        tables: list[TableSource],
        reading: ReadOptions,
        choice: Choice,
        *,
        trusted: bool,
        confirmed: bool,
        dry_run: bool,
    ) -> Imported:
        if dry_run:
            return importing.dry_run(self.storage, tables, reading, trusted=trusted)
        if trusted:
            return importing.import_labels(self.storage, tables, reading, confirmed=confirmed, choice=choice)
        return importing.import_votes(self.storage, tables, reading)

    def imports(self) -> list[Import]:
        return import_log.read_imports(self.storage)

    def _undo_import(self, number: int) -> Undone:
        return import_log.undo_import(self.storage, number)

    def _decide(self, labels: dict[str, dict[str, Any]], *, picked: bool, sampled: bool) -> None:
        decisions.decide(self.storage, labels, picked=picked, sampled=sampled)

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
