"""The route that answers from a published version of the classifier."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import AliasChoices, Field, ValidationError
from threadpoolctl import threadpool_limits

from crewlabel.cores import usable_cores
from crewlabel.errors import InputError
from crewlabel.operations.fields import RequestModel
from crewlabel.operations.models import Accuracy
from crewlabel.project.classifier.answering import Predictions
from crewlabel.project.classifier.versions import chosen
from crewlabel.store import model_versions, predict_tokens
from crewlabel.urls import PREDICT
from crewlabel.web.access import Bearer, check_may_predict
from crewlabel.web.served import served

_MOST_UNDER_WAY = 64  # requests of one project
# For all projects together. However many predictions wait, votes keep their own threads and half of the cores.
# BLAS would spin on all of them. Its limit holds for the whole process, and so for good.
_threads = ThreadPoolExecutor(max(1, usable_cores() // 2), "predictions", threadpool_limits, (1,))


class Asked(RequestModel):
    """Items to label. The route reads this itself, so that a large one is not parsed on the event loop."""

    items: list[Any] = Field(validation_alias=AliasChoices("items", "texts"))
    accuracy: Accuracy | None = Field(None, description="The default is the one that the version was published with.")
    version: int | None = Field(None, description="The default is the live one.")
    collect: bool | None = Field(
        None, description="Whether the items that it abstains on join the project. The default is the token's choice."
    )


class _DirectRoute(APIRoute):
    """A route whose handler takes the request and gives the response, without the time that dependencies cost."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


router = APIRouter(route_class=_DirectRoute)
_bearer = HTTPBearer(auto_error=False)
_DESCRIBED = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": Asked.model_json_schema()}}},
    "security": [{"HTTPBearer": []}],
    "x-role": "owner",
}


@router.post(PREDICT, response_model=Predictions, openapi_extra=_DESCRIBED)
async def predict(request: Request) -> Response:
    """Label new items with a published version of the classifier. A predict token may call this, and nothing else."""
    project, bearer, body = served(request), await _bearer(request), await request.body()
    if project.predictions_under_way >= _MOST_UNDER_WAY:
        message = f"{_MOST_UNDER_WAY} requests for predictions are under way. Send this one again in a moment."
        raise HTTPException(429, message, {"Retry-After": "1"})
    steps, context, loop = _steps(request, bearer, body), copy_context(), asyncio.get_running_loop()
    project.predictions_under_way += 1
    try:
        # Each step joins the end of the line, so a short request never waits for all of a long one.
        while (reply := await loop.run_in_executor(_threads, context.run, next, steps)) is None:
            if await request.is_disconnected():  # so that a caller who gives up and tries again adds no work
                return Response(status_code=499)
    finally:
        project.predictions_under_way -= 1
    return Response(reply, media_type="application/json")


def _steps(request: Request, bearer: Bearer, body: bytes) -> Generator[str | None]:
    """Yield None after each step of the work, and at last the reply's body."""
    project = served(request)
    with project.storage.database.autocommit() as tx:  # each time, since another process may have changed either
        token = predict_tokens.identify(tx, bearer.credentials) if bearer else None
        versions = model_versions.read_all(tx)
    check_may_predict(request, bearer, token)
    if request.scope["query_string"]:
        raise InputError("This route has no query parameters. Put `accuracy` and `version` in the body.")
    try:
        asked = Asked.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError([own | {"loc": ("body", *own["loc"])} for own in error.errors()]) from None
    if asked.collect and token and not token.collects:
        raise HTTPException(403, "This token may not add items to the project. Ask the owner for one that collects.")
    reply, abstained = yield from project.answerer.steps(asked.items, chosen(versions, asked.version), asked.accuracy)
    if bool(token and token.collects) if asked.collect is None else asked.collect:
        if abstained and project.collector.offer(list(abstained.values())):
            for own in (own for own in reply.predictions if own.item in abstained):
                own.joins_as = abstained[own.item].item.name
        reply.warnings += filter(None, [project.collector.problem])
    yield json.dumps(reply, default=vars)
