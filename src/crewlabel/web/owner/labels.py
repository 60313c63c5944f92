"""Routes for what the owner says about items: decisions, examples, removal and audits."""

from pydantic import BaseModel

from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import Names, ThisProject, api_router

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


class DecisionsByItem(Body):
    answers: dict[str, dict[str, str | list[str] | None]]


class ListedExample(BaseModel):
    question: str
    label: str
    item: str


@router.post("/decisions", status_code=204)
def decide(project: ThisProject, body: Decisions) -> None:
    """Give all these items the same labels of the owner's, by question. null takes one back."""
    project.decide(dict.fromkeys(body.items, body.answers))


@router.post("/decisions/by-item", status_code=204)
def decide_by_item(project: ThisProject, body: DecisionsByItem) -> None:
    """Store the owner's labels, by item and question. null takes one back."""
    project.decide(body.answers)


@router.get("/examples")
def examples(project: ThisProject) -> list[ListedExample]:
    """The items that labelers see as examples."""
    return [ListedExample.model_validate(row) for row in project.examples().to_dict("records")]


@router.post("/examples", status_code=204)
def change_examples(project: ThisProject, body: Examples) -> None:
    """Show these items as examples of a class, or with `undo` stop showing them."""
    change = project.hide_examples if body.undo else project.show_examples
    change(body.label, body.items, question=body.question)


@router.post("/remove", status_code=204)
def remove(project: ThisProject, body: Removal) -> None:
    """Take items out of the work and the labels, or with `undo` put them back."""
    change = project.put_back if body.undo else project.remove
    change(body.items)


@router.get("/audit/advice")
def audit_advice(project: ThisProject) -> Advice | None:
    """A sample size for the next audit, or null while there is nothing to audit."""
    return project.audit_advice()


@router.post("/audit/start")
def start_audit(project: ThisProject, body: Size) -> Audit:
    """Freeze the labels, and draw a sample."""
    return project.start_audit(body.size)


@router.get("/audit/waiting")
def waiting(project: ThisProject) -> list[str]:
    """The open audit's items that have no answer yet."""
    return project.audit_items()


@router.post("/audit/answers")
def answer_audit(project: ThisProject, body: AuditAnswers) -> Audit:
    """Answer sampled items, by item and question. A question that is left out stands for "can't tell"."""
    return project.answer_audit(body.answers)


@router.post("/audit/abandon", status_code=204)
def abandon_audit(project: ThisProject) -> None:
    """Give up the open audit."""
    project.abandon_audit()
