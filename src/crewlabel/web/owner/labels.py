"""Routes for what the owner says about items: decisions, examples, removal and audits."""

from crewlabel.project.review import auditing, decisions
from crewlabel.project.review.audit_scores import Audit
from crewlabel.web.access import OpenProject
from crewlabel.web.labeler.schemas import Body
from crewlabel.web.owner.routing import Names, api_router, await_features

router = api_router()


class Decisions(Body):
    items: Names
    answers: dict[str, str | list[str] | None]


class Removal(Body):
    items: Names
    undo: bool = False


class Examples(Removal):
    question: str | None = None
    label: str


class Size(Body):
    size: int


class AuditAnswers(Body):
    answers: dict[str, dict[str, str | list[str]]]


@router.post("/decisions", status_code=204)
def decide(project: OpenProject, body: Decisions) -> None:
    """The owner's labels, by question. null takes one back."""
    decisions.decide(project, body.items, body.answers)


@router.post("/examples", status_code=204)
def examples(project: OpenProject, body: Examples) -> None:
    decisions.set_examples(project, body.items, body.question, body.label, shown=not body.undo)


@router.post("/remove", status_code=204)
def remove(project: OpenProject, body: Removal) -> None:
    decisions.set_removed(project, body.items, removed=not body.undo)


@router.post("/audit/start")
def start_audit(project: OpenProject, body: Size) -> Audit:
    await_features(project)
    return auditing.start_audit(project, body.size)


@router.get("/audit/waiting")
def waiting(project: OpenProject) -> list[str]:
    """The open audit's items that have no answer yet."""
    return [item.name for item, answered in auditing.open_sample(project) if not answered]


@router.post("/audit/answers")
def answer_audit(project: OpenProject, body: AuditAnswers) -> Audit:
    """By item and question. A question that is left out stands for "can't tell"."""
    return auditing.answer_audit(project, body.answers)


@router.post("/audit/abandon", status_code=204)
def abandon_audit(project: OpenProject) -> None:
    auditing.abandon_audit(project)
