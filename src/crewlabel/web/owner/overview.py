"""The owner's first page."""

import zlib
from collections import Counter

from fastapi import Request, Response

from crewlabel.operations.work import ReadLearningCurve, ReadStatus
from crewlabel.project.encoding.status import is_offered
from crewlabel.project.next_step import next_step
from crewlabel.project.status import Confusion
from crewlabel.web.routing import ThisProject, owner_page, page_router

router = page_router(reviewers=True)

_FEWEST_POINTS = 3  # with votes, before a chart has something to show
_CONFUSED_CLASSES = 10


@router.get("")
def overview(project: ThisProject, request: Request) -> Response:
    """Show the project's progress and quality, and what to do next."""
    status = project.call(ReadStatus, quick=True)
    points = project.call(ReadLearningCurve)
    plotted = (len(points), status.settings, [audit.state for audit in status.audits])
    # This checksum goes into the plots' addresses, so that the browser loads them again when the data changes.
    plots = zlib.crc32(repr((project.storage.uid, plotted)).encode()) if len(points) >= _FEWEST_POINTS else None
    return owner_page(
        request,
        "overview",
        status=status,
        step=next_step(status),
        plots=plots,
        offers_encoders=is_offered(project.storage),
        plots_labels=sum(point.sure is not None for point in points) >= _FEWEST_POINTS,
        confusions={own.question: _matrix(own.classes, own.confusions) for own in status.questions},
    )


def _matrix(classes: list[str], confusions: list[Confusion]) -> dict[str, dict[str, int]]:
    """Return the votes by label and then by vote, among the classes that are confused most."""
    totals = Counter[str]()
    for own in confusions:
        totals.update({own.label: own.votes, own.voted: own.votes})
    # The parts of a split class are confused together, as "a or b", which is no class of the question.
    places = {name: place for place, name in enumerate(dict.fromkeys([*classes, *totals]))}
    shown = sorted((name for name, _ in totals.most_common(_CONFUSED_CLASSES)), key=places.__getitem__)
    votes = {(own.label, own.voted): own.votes for own in confusions}
    return {label: {voted: votes.get((label, voted), 0) for voted in shown} for label in shown}
