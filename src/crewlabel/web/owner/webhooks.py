"""The page of the webhooks."""

from fastapi import Request, Response

from crewlabel.operations.pipelines import ReadReceivers, ReadWebhooks
from crewlabel.project.pipelines.receivers import VARIABLE
from crewlabel.store.events import EventType
from crewlabel.web.routing import ThisProject, owner_page, page_router

router = page_router()

EVENT_TITLES: dict[EventType, str] = {
    "project.stopped": "The work stops",
    "labels.certified": "The labels are certified",
    "addition.drifted": "An addition is unlike the earlier items",
    "labeler.paused": "A labeler is paused",
    "machine.stopped": "A machine stops for a problem",
    "project.fault": "A fault holds up the work",
    "model.published": "A model is published",
}


@router.get("/settings/webhooks")
def webhooks_page(project: ThisProject, request: Request) -> Response:
    """Show the webhooks with their deliveries, and the form that adds one."""
    shown = {"webhooks": project.call(ReadWebhooks), "receivers": project.call(ReadReceivers)}
    return owner_page(request, "webhooks", section="Webhooks", titles=EVENT_TITLES, variable=VARIABLE, **shown)
