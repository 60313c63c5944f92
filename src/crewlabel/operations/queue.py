"""The operations of the owner's queue: audits, the proof of a target, and the answers to both."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field

from crewlabel.formats.tables.table import path_of
from crewlabel.library.certificates import Certificate
from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Answer, Names
from crewlabel.operations.uploads import tables_of
from crewlabel.project.exchange.importing import read_audit_answers
from crewlabel.project.finishing import queueing
from crewlabel.project.finishing.progress import read_certificate
from crewlabel.project.review import answering, auditing
from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.project.review.review_queue import postpone
from crewlabel.project.status import read_status


@dataclass(frozen=True)
class NextItems(queueing.Queue):
    """The owner's next items, with the answers that were left as of the last refit.

    `labels` has those that the owner has given to these items already, by item and question.
    """

    answers_left: int | None
    labels: dict[str, dict[str, Answer]]


class TakeFromQueue(Operation, route="POST finish/queue", role="reviewer", log=None):
    """Return the items that wait for the owner. With `hold`, other callers with `hold` get others for two minutes."""

    count: int = 20
    hold: bool = False

    def run(self, context: Context) -> NextItems:
        queue = queueing.owner_queue(context.storage, context.worker, self.count, hold=self.hold)
        progress = read_status(context.storage, quick=True).finishing
        labels = answering.owners_labels(context.storage, [item.name for item in queue.items])
        return NextItems(**vars(queue), answers_left=progress.answers_left if progress else None, labels=labels)


class CantTell(Operation, route="POST finish/cant-tell", role="reviewer", log="Could not tell items"):
    """Take items out of the queue without a label, or with `undo` put them back."""

    items: Names
    undo: bool = False

    def run(self, context: Context) -> None:
        queueing.set_unclear(context.storage, self.items, unclear=not self.undo)


class AskAgain(Operation, route="POST finish/ask-again", role="reviewer", log="Put unclear items back in the queue"):
    """Put every item that the owner could not tell back in the queue."""

    def run(self, context: Context) -> None:
        queueing.set_unclear(context.storage, None, unclear=False)


class Postpone(Operation, route="POST postpone", role="reviewer", log=None):
    """Take items out of the review until those that were left for later are asked for."""

    items: Names

    def run(self, context: Context) -> None:
        postpone(context.storage, self.items)


class _OnAnswer(Operation):
    key: str = Field(pattern="^[0-9a-z-]{1,64}$")


class AnswerItem(_OnAnswer, route="POST decisions/answer", role="reviewer", log="Labelled an item"):
    """Store one item's labels. Make up the `key`; an answer that is sent twice counts once.

    It is refused with the code `answered_meanwhile` if it would replace labels other than those `shown`, and with
    `classes_changed` if the `classes` that were offered are not the present ones.
    """

    item: str
    answers: dict[str, Answer]
    shown: dict[str, Answer] = Field(default={})
    classes: dict[str, list[str]] = Field(default={})
    picked: bool = False

    def run(self, context: Context) -> None:
        page = answering.Page(self.shown, self.classes, self.picked)
        answering.answer_item(context.storage, self.key, self.item, self.answers, page)

    def log_details(self) -> Mapping[str, object]:
        return {"item": self.item, "answers": self.answers}


class UndoAnswer(_OnAnswer, route="POST decisions/undo", role="reviewer", log="Undid an answer"):
    """Put back the labels that the answer with this key replaced. This works for a week."""

    def run(self, context: Context) -> None:
        answering.undo_answer(context.storage, self.key)

    def log_details(self) -> Mapping[str, object]:
        return {}


@dataclass(frozen=True)
class Sheet:
    """The answers in a table, by item and question. A question that is left out stands for "can't tell"."""

    answers: dict[str, dict[str, Answer]]


class ReadSheet(Operation, route="POST uploads/{batch}/answers", log=None):
    """Read a table that the owner has filled in, where ? stands for "can't tell". Nothing is stored."""

    def run(self, context: Context) -> Sheet:
        return tables_of(
            context, "Reading", lambda tables: Sheet(read_audit_answers(context.storage, path_of(tables[0])))
        )


class ReadCertificate(Operation, route="GET certificate", role="reviewer"):
    """Return the certificate of the present labels, or null."""

    def run(self, context: Context) -> Certificate | None:
        context.worker.results()
        with context.storage.database.reading() as tx:
            return read_certificate(tx)


class AdviseAudit(Operation, route="GET audit/advice"):
    """Suggest a sample size for the next audit, or return null while there is nothing to audit."""

    def run(self, context: Context) -> Advice | None:
        return auditing.advise(context.storage)


class StartAudit(Operation, route="POST audit/start", log="Started an audit"):
    """Start an audit, which freezes the labels and draws a random sample."""

    size: int

    def run(self, context: Context) -> Audit:
        return auditing.start_audit(context.storage, context.worker, self.size)


class ReadAuditItems(Operation, route="GET audit/waiting", role="reviewer"):
    """List the open audit's items that have no answer yet."""

    def run(self, context: Context) -> list[str]:
        return [item.name for item, answered in auditing.open_sample(context.storage) if not answered]


class AnswerAudit(Operation, route="POST audit/answers", role="reviewer", log="Answered in the audit"):
    """Answer sampled items, by item and question. A question that is left out stands for "can't tell".

    Only whoever gave an answer can change it.
    """

    answers: dict[str, dict[str, Answer]]

    def run(self, context: Context) -> Audit:
        return auditing.answer_audit(context.storage, self.answers, context.holder)

    def log_details(self) -> Mapping[str, object]:
        return {}  # the audit is blind for everybody else


class AbandonAudit(Operation, route="POST audit/abandon", log="Abandoned the audit"):
    """Give up the open audit."""

    def run(self, context: Context) -> None:
        auditing.abandon_audit(context.storage)
