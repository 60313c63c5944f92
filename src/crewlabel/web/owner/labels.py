"""The routes for what the owner says about items: decisions, examples, removal and audits."""

from pydantic import BaseModel, Field

from crewlabel.project.review import answering, auditing
from crewlabel.project.review.audit_scores import Audit
from crewlabel.project.review.auditing import Advice
from crewlabel.web.access import Storage
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import Holder, Names, ThisProject, api_router

router, for_reviewers = api_router(), api_router(reviewers=True)


class Decisions(Body):
    """The owner's labels for all of these items, by question. `picked` and `sampled` are as for `Project.decide`."""

    items: Names
    answers: dict[str, str | list[str] | None]
    picked: bool = False
    sampled: bool = False


class Removal(Body):
    """The items to remove, or with `undo` to put back."""

    items: Names
    undo: bool = False


class Examples(Removal):
    """The items to show as examples of a class, or with `undo` to stop showing."""

    question: str | None = None
    label: str


class Size(Body):
    """The number of items in an audit's sample."""

    size: int


class AuditAnswers(Body):
    """The answers for an audit's items, by item and question."""

    answers: dict[str, dict[str, str | list[str]]]


class DecisionsByItem(Body):
    """The owner's labels, by item and question. `picked` and `sampled` are as for `Project.decide`."""

    answers: dict[str, dict[str, str | list[str] | None]]
    picked: bool = False
    sampled: bool = False


class AnswerKey(Body):
    """A name for one answer, which the caller makes up."""

    key: str = Field(pattern="^[0-9a-z-]{1,64}$")


class ItemAnswer(AnswerKey):
    """The owner's labels of one item, with the earlier ones that were `shown` and the `classes` to choose from."""

    item: str
    answers: dict[str, str | list[str]]
    shown: dict[str, str | list[str]] = Field(default_factory=dict)
    classes: dict[str, list[str]] = Field(default_factory=dict)
    picked: bool = False


class ListedExample(BaseModel):
    """An item that labelers see as an example of a class."""

    question: str
    label: str
    item: str


@for_reviewers.post("/decisions", status_code=204)
def decide(project: ThisProject, body: Decisions) -> None:
    """Store the same decisions, by question, for all of these items. null takes a decision back."""
    project.decide(dict.fromkeys(body.items, body.answers), picked=body.picked, sampled=body.sampled)


@for_reviewers.post("/decisions/by-item", status_code=204)
def decide_by_item(project: ThisProject, body: DecisionsByItem) -> None:
    """Store the owner's decisions, by item and question. null takes a decision back."""
    project.decide(body.answers, picked=body.picked, sampled=body.sampled)


@for_reviewers.post("/decisions/answer", status_code=204)
def answer_item(project: Storage, body: ItemAnswer) -> None:
    """Store one item's decisions, unless a colleague has decided otherwise or the classes have changed."""
    page = answering.Page(body.shown, body.classes, body.picked)
    answering.answer_item(project, body.key, body.item, body.answers, page)


@for_reviewers.post("/decisions/undo", status_code=204)
def undo_answer(project: Storage, body: AnswerKey) -> None:
    """Put back the decisions that an answer replaced."""
    answering.undo_answer(project, body.key)


@for_reviewers.get("/examples")
def examples(project: ThisProject) -> list[ListedExample]:
    """List the items that labelers see as examples."""
    return [ListedExample.model_validate(row) for row in project.examples().to_dict("records")]


@for_reviewers.post("/examples", status_code=204)
def change_examples(project: ThisProject, body: Examples) -> None:
    """Show these items as examples of a class, or with `undo` stop showing them."""
    change = project.hide_examples if body.undo else project.show_examples
    change(body.label, body.items, question=body.question)


@for_reviewers.post("/remove", status_code=204)
def remove(project: ThisProject, body: Removal) -> None:
    """Remove items from labeling and from the labels, or with `undo` put them back."""
    change = project.put_back if body.undo else project.remove
    change(body.items)


@router.get("/audit/advice")
def audit_advice(project: ThisProject) -> Advice | None:
    """Suggest a sample size for the next audit, or return null while there is nothing to audit."""
    return project.audit_advice()


@router.post("/audit/start")
def start_audit(project: ThisProject, body: Size) -> Audit:
    """Start an audit, which freezes the labels and draws a random sample."""
    return project.start_audit(body.size)


@for_reviewers.get("/audit/waiting")
def waiting(project: ThisProject) -> list[str]:
    """List the open audit's items that have no answer yet."""
    return project.audit_items()


@for_reviewers.post("/audit/answers")
def answer_audit(project: Storage, holder: Holder, body: AuditAnswers) -> Audit:
    """Answer sampled items, by item and question. A question that is left out stands for "can't tell"."""
    return auditing.answer_audit(project, body.answers, holder)


@router.post("/audit/abandon", status_code=204)
def abandon_audit(project: ThisProject) -> None:
    """Give up the open audit."""
    project.abandon_audit()
