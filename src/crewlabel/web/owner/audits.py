"""The pages of audits."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from crewlabel.project.review import auditing
from crewlabel.project.review.audit_scores import Audit, confirming_audit
from crewlabel.project.status import Status, read_status
from crewlabel.web.access import Storage
from crewlabel.web.owner.routing import Holder, Position, owner_page, page_router
from crewlabel.web.served import urls_of

router = page_router(reviewers=True)


@router.get("/audit")
def audits(project: Storage, request: Request) -> Response:
    """Show the audits so far, and either the open one or advice for the next."""
    status = read_status(project, quick=True)
    running = next((audit for audit in status.audits if audit.state == "open"), None)
    advice = None if running else auditing.advise(project)
    return owner_page(
        request, "audits", status=status, running=running, advice=advice, certified=_confirming_audit(status)
    )


@router.get("/audit/item")
def audit_item(project: Storage, request: Request, holder: Holder, at: Position | None = None) -> Response:
    """Show the open audit's next item for this person, or the one at position `at` that they have answered."""
    if (turn := auditing.turn_in_audit(project, holder, at)) is None:
        return RedirectResponse(urls_of(request).owner("audit"), 303)
    return owner_page(request, "audit_item", turn=turn, questions=project.questions)


def _confirming_audit(status: Status) -> Audit | None:
    """Return the audit that certifies the target accuracy, or None if there is none or no target is set."""
    return confirming_audit(status.audits, status.settings.target) if status.settings.target else None
