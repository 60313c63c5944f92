"""`Project` over HTTP: each method calls a route."""

import tempfile
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from pydantic import TypeAdapter

from crewlabel.client.arguments import as_text
from crewlabel.client.connection import Connection
from crewlabel.client.project import OnWarning, Project
from crewlabel.client.uploading import upload_items, upload_tables
from crewlabel.formats.files import building_folder, replacing, writing_to
from crewlabel.formats.tables.table import ReadOptions, TableSource
from crewlabel.formats.tools.datasets import FOLDER_FORMATS
from crewlabel.library.certificates import Certificate
from crewlabel.library.model import Model
from crewlabel.models.votes import Choice
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.status import EncoderStatus
from crewlabel.project.exchange.exporting import Exported, ExportRequest
from crewlabel.project.exchange.import_log import Import, Undone
from crewlabel.project.exchange.importing import Imported
from crewlabel.project.finishing.queueing import Queue
from crewlabel.project.folder.checking import CheckReport
from crewlabel.project.items.adding import Added
from crewlabel.project.items.columns import Columns, ValueScore
from crewlabel.project.items.sources import Source
from crewlabel.project.labelers.invitations import Invitation
from crewlabel.project.labelers.pausing import LabelerReport
from crewlabel.project.machines.managing import MachinePlan
from crewlabel.project.machines.status import TrialAnswer
from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.project.review.bulk_actions import Action, BulkAction
from crewlabel.project.review.clusters import Cluster
from crewlabel.project.review.gallery import Filter, Tile
from crewlabel.project.settings.classes import ClassRow
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.settings.questions import QuestionPlan
from crewlabel.project.status import Status
from crewlabel.questions import Answer


class RemoteProject(Project):
    """A project that is reached through its server, with an owner's token."""

    def __init__(self, url: str, token: str | None, progress: Progress | None, on_warning: OnWarning | None) -> None:
        self._progress, self._on_warning = progress or silent, on_warning
        self._server = Connection(url, token, self._progress)
        try:
            self.settings()  # so that a wrong address or token shows at once
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._server.close()

    def status(self) -> Status:
        return TypeAdapter(Status).validate_python(self._server.get("status"))

    def refit(self) -> None:
        self._server.post("refit")

    def _settings(self, changes: dict[str, str]) -> Settings:
        found = self._server.post("settings", changes) if changes else self._server.get("settings")
        return TypeAdapter(Settings).validate_python(found)

    def stop(self) -> None:
        self._server.post("stop")

    def reopen(self) -> None:
        self._server.post("reopen")

    def _backup(self, output: Path) -> list[str]:
        with replacing(output, private=True) as file:
            return list(self._server.download("backup", file)["warnings"])

    def check(self) -> CheckReport:
        return TypeAdapter(CheckReport).validate_python(self._server.get("check"))

    def encoder(self) -> EncoderStatus:
        return TypeAdapter(EncoderStatus).validate_python(self._server.get("encoder"))

    def _change_encoder(self, name: str, precision: str | None) -> None:
        self._server.post("encoder/change", {"name": name, "precision": precision})

    def _compare_encoders(self, names: list[str]) -> None:
        self._server.post("encoder/compare", {"names": names})

    def _add(self, source: Source, *, overwrite: bool, dry_run: bool) -> Added:
        if dry_run and source.items[0].is_file and not source.other_columns:  # no cell is at stake, so send no file
            return Added(0, 0, source.left_out, source.warnings)
        batch, table, features = upload_items(self._server, source, self._progress)
        added = TypeAdapter(Added).validate_python(
            self._server.post(f"uploads/{batch}", table=table, features=features, overwrite=overwrite, dry_run=dry_run)
        )
        return replace(added, left_out=source.left_out | added.left_out, warnings=source.warnings + added.warnings)

    def _browse(self, wanted: Filter, limit: int | None) -> list[Tile]:
        found = self._server.post("find", {"filter": asdict(wanted), "limit": limit})
        return TypeAdapter(list[Tile]).validate_python(found["items"])

    def _apply_action(self, action: Action, items: list[str], label: Answer | None, question: str | None) -> BulkAction:
        body = {"action": action, "items": items, "label": label, "question": question}
        return TypeAdapter(BulkAction).validate_python(self._server.post("actions", body))

    def _undo_action(self, number: int) -> Undone:
        return TypeAdapter(Undone).validate_python(self._server.post("actions/undo", {"number": number}))

    def _set_removed(self, items: list[str], *, removed: bool) -> None:
        self._server.post("remove", {"items": items, "undo": not removed})

    def _classes(self) -> list[ClassRow]:
        return TypeAdapter(list[ClassRow]).validate_python(self._server.get("classes"))

    def _change_class(self, change: str, question: str | None, **details: Any) -> None:
        self._server.post(f"classes/{change}", {"question": question, **details})

    def _add_question(self, plan: QuestionPlan) -> list[str]:
        return list(
            self._server.post("questions/add", {name: own for name, own in vars(plan).items() if name != "listed"})[
                "warnings"
            ]
        )

    def _clusters(self, question: str | None) -> list[Cluster]:
        return TypeAdapter(list[Cluster]).validate_python(self._server.get("clusters", question=question))

    def columns(self) -> Columns:
        return TypeAdapter(Columns).validate_python(self._server.get("columns"))

    def _show_columns(self, names: list[str]) -> None:
        self._server.post("columns/show", {"names": names})

    def _accuracy_by(self, column: str, question: str | None) -> list[ValueScore]:
        found = self._server.get("columns/accuracy", column=column, question=question)
        return TypeAdapter(list[ValueScore]).validate_python(found)

    def _set_examples(self, items: list[str], question: str | None, label: str, *, shown: bool) -> None:
        self._server.post("examples", {"items": items, "question": question, "label": label, "undo": not shown})

    def examples(self) -> pd.DataFrame:
        return pd.DataFrame(self._server.get("examples"), columns=["question", "label", "item"], dtype=str)

    def _invite(self, labelers: list[str], *, only_new: bool) -> list[Invitation]:
        invited = self._server.post("invite", {"labelers": labelers, "only_new": only_new})
        return TypeAdapter(list[Invitation]).validate_python(invited)

    def _revoke(self, labelers: list[str]) -> None:
        self._server.post("revoke", {"labelers": labelers})

    def _set_paused(self, labelers: list[str], *, paused: bool) -> list[str]:
        return list(self._server.post("pause" if paused else "resume", {"labelers": labelers})["changed"])

    def _evidence(self, labeler: str) -> LabelerReport:
        return TypeAdapter(LabelerReport).validate_python(self._server.get("evidence", labeler=labeler))

    def open_crowd_link(self) -> str:
        return str(self._server.post("crowd/open")["link"])

    def close_crowd_link(self) -> None:
        self._server.post("crowd/close")

    def owner_link(self) -> str:
        return str(self._server.post("owner-links")["link"])

    def revoke_owner_links(self) -> None:
        self._server.post("owner-links/revoke")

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
        body = {"trusted": trusted, "confirmed": confirmed, "dry_run": dry_run, **asdict(reading)}
        body |= {"picked": choice == Choice.PICKED, "sampled": choice == Choice.BLIND}
        imported = self._server.post(f"uploads/{upload_tables(self._server, tables)}/import", body)
        return TypeAdapter(Imported).validate_python(imported)

    def imports(self) -> list[Import]:
        return TypeAdapter(list[Import]).validate_python(self._server.get("imports"))

    def _undo_import(self, number: int) -> Undone:
        return TypeAdapter(Undone).validate_python(self._server.post("imports/undo", {"number": number}))

    def _decide(self, labels: dict[str, dict[str, Any]], *, picked: bool, sampled: bool) -> None:
        self._server.post("decisions/by-item", {"answers": labels, "picked": picked, "sampled": sampled})

    def _add_machine(self, name: str, plan: MachinePlan) -> list[str]:
        return list(self._server.post("machines/add", {"name": name, **asdict(plan)})["warnings"])

    def _add_predictions(self, name: str, source: TableSource, question: str | None, reading: ReadOptions) -> list[str]:
        body = {"name": name, "question": question, **asdict(reading)}
        return list(self._server.post(f"uploads/{upload_tables(self._server, [source])}/predictions", body)["warnings"])

    def _continue_machine(self, name: str, limit: int | None) -> None:
        self._server.post("machines/run", {"name": name, "limit": limit})

    def _run_machines(self) -> None:
        """The server's worker does this."""

    def remove_machine(self, name: str) -> None:
        self._server.post("machines/remove", {"name": as_text(name)})

    def _trial(self, name: str) -> list[TrialAnswer]:
        return TypeAdapter(list[TrialAnswer]).validate_python(self._server.get("machines/trial", name=name))

    def _owner_queue(self, count: int) -> Queue:
        return TypeAdapter(Queue).validate_python(self._server.post("finish/queue", {"count": count}))

    def _set_unclear(self, items: list[str], *, unclear: bool) -> None:
        self._server.post("finish/cant-tell", {"items": items, "undo": not unclear})

    def certificate(self) -> Certificate | None:
        found = self._server.get("certificate")
        return None if found is None else TypeAdapter(Certificate).validate_python(found)

    def audit_advice(self) -> Advice | None:
        found = self._server.get("audit/advice")
        return None if found is None else TypeAdapter(Advice).validate_python(found)

    def _start_audit(self, size: int) -> Audit:
        return TypeAdapter(Audit).validate_python(self._server.post("audit/start", {"size": size}))

    def audit_items(self) -> list[str]:
        return list(self._server.get("audit/waiting"))

    def _answer_audit(self, answers: dict[str, dict[str, Any]]) -> Audit:
        return TypeAdapter(Audit).validate_python(self._server.post("audit/answers", {"answers": answers}))

    def abandon_audit(self) -> None:
        self._server.post("audit/abandon")

    def _export(self, request: ExportRequest, target: Path | BinaryIO) -> Exported:
        query = asdict(request) | {"format": request.format or None}
        if request.format not in FOLDER_FORMATS:
            with writing_to(target) as file:
                return TypeAdapter(Exported).validate_python(self._server.download("export", file, **query))
        assert isinstance(target, Path)
        with building_folder(target) as draft, tempfile.TemporaryFile() as packed:
            outcome = self._server.download("export", packed, **query)
            zipfile.ZipFile(packed).extractall(draft)
        return TypeAdapter(Exported).validate_python(outcome)

    def _models(self) -> list[Model]:
        self.refit()
        return [self.model(each.question) for each in self.status().questions if each.labels]
