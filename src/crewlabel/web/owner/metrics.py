"""The route that reports the project's status to Prometheus."""

from collections import Counter

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from crewlabel.operations.work import ReadStatus
from crewlabel.project.folder import health
from crewlabel.urls import METRICS
from crewlabel.web.access import OWNER_ONLY
from crewlabel.web.routing import ThisProject

router = APIRouter(dependencies=OWNER_ONLY)


@router.get(METRICS, response_class=Response, openapi_extra={"x-role": "owner"})
def metrics(project: ThisProject) -> Response:
    """Return the project's metrics in Prometheus's text format. Every server of a project gives the same values."""
    status = project.call(ReadStatus, quick=True)
    registry = CollectorRegistry()
    for name, meaning, value in [
        ("items", "Items in the project", status.items),
        ("encoded_items", "Items that have their vector", status.encoded),
        ("votes", "Votes that came in time, imported ones included", status.votes),
        ("open_leases", "Items that are out with labelers", status.open_leases),
        ("up_to_date", "Whether the last refit has seen every vote", status.up_to_date),
        ("stopped", "Whether the work has stopped", status.stopped is not None),
    ]:
        Gauge(f"crewlabel_{name}", meaning, registry=registry).set(value)
    labelers = Gauge("crewlabel_labelers", "Labelers, by status", ["status"], registry=registry)
    counts = Counter(person.status for person in status.labelers)
    for name in ("active", "flagged", "paused", "revoked"):
        labelers.labels(name).set(counts[name])
    problems = Gauge("crewlabel_problem", "Whether a fault stops the work, by kind", ["kind"], registry=registry)
    for kind in health.KINDS:
        problems.labels(kind).set(any(problem.kind == kind for problem in status.problems))
    estimates = Gauge("crewlabel_estimated_accuracy", "The model's own estimate", ["question"], registry=registry)
    ends = Gauge("crewlabel_estimated_accuracy_range", "The ends of its range", ["question", "end"], registry=registry)
    for question in status.questions:
        if question.estimate:
            ends.labels(question.question, "low").set(question.estimate.low)
            ends.labels(question.question, "high").set(question.estimate.high)
        if question.estimated_accuracy is not None:
            estimates.labels(question.question).set(question.estimated_accuracy)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
