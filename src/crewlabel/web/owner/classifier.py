"""The page of the classifier and its published versions."""

import json
import shlex

from fastapi import Request, Response

from crewlabel.operations.models import CountRandomAnswers, ReadModelVersions, ReadPredictTokens
from crewlabel.project.classifier.sent_items import EXAMPLE_TEXT, example_of
from crewlabel.project.classifier.versions import KEPT
from crewlabel.project.folder.addresses import links
from crewlabel.store import project_row
from crewlabel.web.routing import ThisProject, owner_page, page_router
from crewlabel.web.served import served
from crewlabel.workspace.api_tokens import DAYS_AFTER_SIGN_ON

router = page_router()

_USUAL_ACCURACY = 0.95


@router.get("/classifier")
def classifier(project: ThisProject, request: Request) -> Response:
    """Show how good the classifier is, its versions and its tokens, and how to call it."""
    versions, storage = project.call(ReadModelVersions), project.storage
    live = next((own for own in versions if own.live), None)
    accuracy = (live and live.promised) or _USUAL_ACCURACY
    example = example_of(storage.setup)
    with storage.database.reading() as tx:
        address = links(project_row.read(tx)).api("predict")
    return owner_page(
        request,
        "classifier",
        versions=versions,
        live=live,
        accuracy=accuracy,
        samples=project.call(CountRandomAnswers, accuracy=accuracy),
        tokens=project.call(ReadPredictTokens),
        has_features=bool(storage.setup.width),
        takes_text=example == EXAMPLE_TEXT,
        body=shlex.quote(json.dumps({"items": [example]}, ensure_ascii=False)),
        days=DAYS_AFTER_SIGN_ON,
        address=address,
        kept=KEPT,
        problem=served(request).collector.problem,
    )
