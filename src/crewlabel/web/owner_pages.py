"""The owner's pages."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from crewlabel.errors import NotFound
from crewlabel.project import labeling
from crewlabel.project.pausing import read_case
from crewlabel.project.status import read_status
from crewlabel.web import plots
from crewlabel.web.access import OWNER_ONLY, OpenProject
from crewlabel.web.api import item_response, opaque
from crewlabel.web.rendering import render

router = APIRouter(prefix="/owner", dependencies=OWNER_ONLY, include_in_schema=False)

_THUMBNAIL = 320


@router.get("")
def overview(project: OpenProject, request: Request) -> Response:
    return render(request, "owner.html", status=read_status(project))


@router.get("/labeler")
def labeler(project: OpenProject, request: Request, name: str) -> Response:
    return render(request, "labeler.html", case=read_case(project, name), status=read_status(project))


@router.get("/labeler/{plot}.svg")
def labeler_plot(project: OpenProject, plot: Literal["statistic", "quality"], name: str) -> Response:
    if (evidence := read_case(project, name).evidence) is None:
        raise NotFound("This labeler has no votes to plot yet.")
    return plots.statistic(evidence) if plot == "statistic" else plots.quality(evidence)


@router.get("/items/{key}")
def item(project: OpenProject, key: str, small: bool = False) -> Response:
    return item_response(labeling.content(project, None, opaque(key), _THUMBNAIL if small else labeling.FULL_SIZE))
