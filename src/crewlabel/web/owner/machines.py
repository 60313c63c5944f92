"""The page of the machines."""

from fastapi import Request, Response

from crewlabel.machines import MOST_TOKENS
from crewlabel.operations.machines import CompareInstructions, ReadFailures, ReadMachineChoices, ReadTrial
from crewlabel.operations.work import ReadStatus
from crewlabel.project.machines.drafts import MOST_TRIED, USUAL_TRIED
from crewlabel.project.machines.managing import TRIAL
from crewlabel.web.routing import ThisProject, owner_page, page_router

router = page_router()


@router.get("/machines")
def machines(project: ThisProject, request: Request) -> Response:
    """Show the machines, and the forms that add one."""
    status, choices = project.call(ReadStatus, quick=True), project.call(ReadMachineChoices)
    models = [each.machine for each in status.machines if each.usage]
    about = {
        "trials": {name: project.call(ReadTrial, name=name) for name in models},
        "failures": {name: project.call(ReadFailures, name=name) for name in models},
        "versions": {name: project.call(CompareInstructions, name=name) for name in models},
    }
    sizes = {"trial_size": TRIAL, "usual_tried": USUAL_TRIED, "most_tried": MOST_TRIED, "most_tokens": MOST_TOKENS}
    return owner_page(request, "machines", status=status, **about, **sizes, **vars(choices))
