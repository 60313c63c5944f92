"""The routes and the page for machines. They can name an endpoint, but never give an address or a key."""

from dataclasses import asdict, dataclass

from fastapi import Request, Response
from pydantic import Field

from crewlabel.client.local import LocalProject
from crewlabel.errors import InputError, renamed
from crewlabel.machines.endpoints import declared_endpoints
from crewlabel.project.items import uploads
from crewlabel.project.machines.managing import TRIAL, can_use_machines, zero_shot_kind
from crewlabel.project.machines.status import TrialAnswer, read_trial
from crewlabel.project.status import read_status
from crewlabel.web.access import Storage
from crewlabel.web.batches import Reading
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import ThisProject, api_router, page_router
from crewlabel.web.rendering import render

router, pages = api_router(), page_router()


class NamedMachine(Body):
    """The name of a machine."""

    name: str


class MachineLimit(NamedMachine):
    """A machine, and for a language model the number of items to ask it about in all."""

    limit: int | None = None


class NewMachine(MachineLimit):
    """A machine that goes by the class names or asks a language model, as for `Project.add_machine`."""

    zero_shot: bool = False
    llm: str | None = None
    endpoint: str | None = None
    prices: list[float] | None = None
    descriptions: dict[str, str] = Field(default_factory=dict)


class UploadedPredictions(NamedMachine, Reading):
    """The machine that uploaded predictions are from, and the options for reading them."""

    question: str | None = None


@dataclass(frozen=True)
class MachineAdded:
    """What the owner should know about a machine that was added."""

    warnings: list[str]


@router.post("/machines/add")
def add_machine(storage: Storage, body: NewMachine) -> MachineAdded:
    """Add a machine. The worker then runs it, and the status shows its progress."""
    added = MachineAdded([])
    LocalProject(storage, None, added.warnings.append, in_server=True).add_machine(**body.model_dump(), wait=False)
    return added


@router.post("/uploads/{batch}/predictions")
def add_predictions(storage: Storage, batch: str, body: UploadedPredictions) -> MachineAdded:
    """Add the batch's one file as a machine's predictions."""
    warnings: list[str] = []
    own = uploads.batch_of(storage, batch)
    with own.working("Adding the predictions"):
        files = list(own.files().values())
        if len(files) != 1:
            raise InputError(f"The batch has {len(files)} files. Upload one table or model file.")
        project = LocalProject(storage, None, warnings.append, in_server=True)
        project.add_machine(predictions=files[0], **body.model_dump(), wait=False)
        added = MachineAdded([renamed(warning, {str(files[0]): files[0].name}) for warning in warnings])
        own.finish(asdict(added), uploads.needed_files(storage, own))
        return added


@router.post("/machines/run", status_code=204)
def run_machine(project: ThisProject, body: MachineLimit) -> None:
    """Let a machine go on after a problem, or up to a new limit."""
    project.run_machine(body.name, body.limit, wait=False)


@router.post("/machines/remove", status_code=204)
def remove_machine(project: ThisProject, body: NamedMachine) -> None:
    """Take a machine out of the labels."""
    project.remove_machine(body.name)


@router.get("/machines/trial")
def machine_trial(storage: Storage, name: str) -> list[TrialAnswer]:
    """List a language model's answers on its trial."""
    return read_trial(storage, name)


@pages.get("/machines")
def machines(project: Storage, request: Request) -> Response:
    """Show the machines, and the forms that add one."""
    status = read_status(project, quick=True)
    with project.database.reading() as tx:
        kind = zero_shot_kind(tx)
    return render(
        request,
        "owner/machines.html",
        status=status,
        trials={each.machine: read_trial(project, each.machine) for each in status.machines if each.usage},
        trial_size=TRIAL,
        can_use=can_use_machines(project.setup),
        zero_shot_kind=kind,
        endpoints=declared_endpoints().values(),
    )
