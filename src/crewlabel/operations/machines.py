"""The operations on machines. They can name an endpoint, but never give an address or a key."""

from dataclasses import dataclass

from pydantic import Field

from crewlabel.machines import MachineKind
from crewlabel.machines.endpoints import declared_endpoints
from crewlabel.operations.base import Context, Operation, Warned
from crewlabel.operations.fields import Text
from crewlabel.project.machines import managing
from crewlabel.project.machines.managing import MachinePlan
from crewlabel.project.machines.status import TrialAnswer, read_trial
from crewlabel.store import machines, predictions, project_row


@dataclass(frozen=True)
class MachineChoices:
    """The machines that a project can have.

    `zero_shot_kind` is the kind of its items if class names can label them. `endpoints` has each declared one's host.
    """

    can_use: bool
    zero_shot_kind: str | None
    endpoints: dict[str, str]


class _OnMachine(Operation):
    name: Text


class ReadMachineChoices(Operation, route="GET machines/choices"):
    """Say which machines the project can have, and which endpoints are declared."""

    def run(self, context: Context) -> MachineChoices:
        with context.storage.database.reading() as tx:
            kind = managing.zero_shot_kind(tx)
        endpoints = {name: endpoint.host for name, endpoint in declared_endpoints().items()}
        return MachineChoices(managing.can_use_machines(context.storage.setup), kind, endpoints)


class AddMachine(_OnMachine, route="POST machines/add", log="Added a machine"):
    """Add a machine that goes by the class names or asks a language model. The status shows its progress."""

    zero_shot: bool = False
    llm: str | None = None
    endpoint: str | None = None
    limit: int | None = None
    prices: list[float] | None = None
    descriptions: dict[Text, Text] = Field(default={})

    def run(self, context: Context) -> Warned:
        plan = MachinePlan(**self.model_dump(exclude={"name"}))
        return Warned(managing.add_machine(context.storage, self.name, plan))


class RunMachine(_OnMachine, route="POST machines/run", log="Let a machine go on"):
    """Let a machine go on after a problem. `limit` is the number of items to ask a language model about in all."""

    limit: int | None = None

    def run(self, context: Context) -> None:
        managing.continue_machine(context.storage, self.name, self.limit)


class RemoveMachine(_OnMachine, route="POST machines/remove", log="Removed a machine"):
    """Take a machine out of the labels. A language model's answers are kept, so that none is paid for twice."""

    def run(self, context: Context) -> None:
        with context.storage.database.writing(slow=True) as tx:
            project_row.advance(tx)
            machine = managing.machine_named(tx, self.name)
            machines.change(tx, machine.id, removed=True)
            if machine.kind != MachineKind.LLM:
                predictions.forget(tx, machine.id)


class ReadTrial(_OnMachine, route="GET machines/trial"):
    """List a language model's answers on its trial."""

    def run(self, context: Context) -> list[TrialAnswer]:
        return read_trial(context.storage, self.name)
