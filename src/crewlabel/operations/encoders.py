"""The operations on the encoder. A route can name one that the server offers, but never a path or an address."""

from pydantic import Field

from crewlabel.errors import InputError, listing
from crewlabel.operations.base import Context, Operation
from crewlabel.project.encoding.changing import change_encoder
from crewlabel.project.encoding.choosing import AUTO, FIXED, split_choice
from crewlabel.project.encoding.comparing import request_comparison
from crewlabel.project.encoding.status import EncoderStatus, read_encoder


class ReadEncoder(Operation, route="GET encoder"):
    """Return the project's encoder, the `choices` that it may take instead, and the last `comparison`."""

    def run(self, context: Context) -> EncoderStatus:
        return read_encoder(context.storage)


class ChangeEncoder(Operation, route="POST encoder/change", log="Changed the encoder"):
    """Change to one of the choices, or several as in `minilm+e5`. The worker then encodes the items.

    `auto` keeps the present ones and lets further ones join, and `fixed` keeps just the present ones.
    """

    name: str
    precision: str | None = None

    def run(self, context: Context) -> EncoderStatus:
        _check_offered(context, [] if self.name in (AUTO, FIXED) else [self.name])
        change_encoder(context.storage, self.name, self.precision, context.progress)
        return read_encoder(context.storage)


class CompareEncoders(Operation, route="POST encoder/compare", log="Compared encoders"):
    """Have the worker compare these choices, or else all, with the project's encoder, until none is `waiting`."""

    names: list[str] = Field(default=[], max_length=100)

    def run(self, context: Context) -> None:
        _check_offered(context, self.names)
        request_comparison(context.storage, self.names)
        context.worker.compare_encoders()


class Encode(Operation, route="POST encode", log=None, when_archived=True):
    """Wait until every item has its features."""

    def run(self, context: Context) -> None:
        context.worker.encode()


def _check_offered(context: Context, names: list[str]) -> None:
    """Refuse names that came through a page or a route, unless they are among the project's choices."""
    if not context.in_server:
        return
    choices = read_encoder(context.storage).choices
    if others := [name for choice in names for name in split_choice(choice) if name not in choices]:
        raise InputError(
            f"This server offers {listing(choices, 20) or 'no encoder'} for these items, and not {listing(others)}. "
            "Whoever starts the server can declare a model of the hub."
        )
