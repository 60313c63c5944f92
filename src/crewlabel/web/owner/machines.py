"""The page of the machines."""

from fastapi import Request, Response

from crewlabel.operations.machines import ReadMachineChoices, ReadTrial
from crewlabel.operations.work import ReadStatus
from crewlabel.project.machines.managing import TRIAL
from crewlabel.web.routing import ThisProject, owner_page, page_router

router = page_router()


@router.get("/machines")
def machines(project: ThisProject, request: Request) -> Response:
    """Show the machines, and the forms that add one."""
    status, choices = project.call(ReadStatus, quick=True), project.call(ReadMachineChoices)
    trials = {each.machine: project.call(ReadTrial, name=each.machine) for each in status.machines if each.usage}
    return owner_page(request, "machines", status=status, trials=trials, trial_size=TRIAL, **vars(choices))
