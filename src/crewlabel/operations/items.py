"""The operations that find items, and change many of them at once."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from crewlabel.errors import InputError
from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Names, Texts, as_answer, converted
from crewlabel.project.exchange.import_log import Undone
from crewlabel.project.review import bulk_actions, decisions, gallery
from crewlabel.project.review.bulk_actions import Action, BulkAction
from crewlabel.project.review.gallery import Filter, ItemDetail, Tile
from crewlabel.project.settings.declarations import LARGEST
from crewlabel.questions import Answer
from crewlabel.store import items, reviewing
from crewlabel.store.reviewing import StoredAction


@dataclass(frozen=True)
class Found:
    """How many items match, and one page of them."""

    count: int
    items: list[Tile]


class FindItems(Operation, route="POST find", role="reviewer", log=None, when_archived=True):
    """List the items that match a filter, with their labels as of the last refit. A `page` has `limit` items.

    The filter is as for `Project.items`, with `column` and `value` for its `where`.
    """

    filter: Filter = Filter()
    limit: Annotated[int, Field(ge=0, le=LARGEST)] | None = None
    page: int = Field(default=0, ge=0, le=LARGEST)

    def run(self, context: Context) -> Found:
        size = LARGEST if self.limit is None else self.limit
        return Found(*gallery.browse(context.storage, self.filter, self.page, size))


class ReadItem(Operation, route="GET item", role="reviewer"):
    """Return the item with this key, with its labels, its votes and who gave it up."""

    key: str

    def run(self, context: Context) -> ItemDetail:
        return gallery.item_detail(context.storage, self.key)


class ReadTexts(Operation, route="POST texts", role="reviewer", log=None, when_archived=True):
    """Return the text of each of these items, which is empty for most kinds."""

    items: Texts

    def run(self, context: Context) -> dict[str, str]:
        with context.storage.database.reading() as tx:
            return {item.name: item.text for item in items.read_many(tx, list(items.numbers(tx, self.items).values()))}


class ChangeItems(Operation, route="POST actions", role="reviewer", log="Changed items"):
    """Apply an action to the `items`, or to all that match the `filter`. The reply's number undoes it.

    `confirm`, `add-class` and `drop-class` need `items`. With `seen`, the labels by item or the number that match,
    the action is refused if that has changed.
    """

    action: Action
    items: Texts | None = None
    filter: Filter | None = None
    label: Annotated[Answer | None, converted(as_answer)] = None
    question: str | None = None
    seen: dict[str, Answer | None] | int | None = None

    def run(self, context: Context) -> BulkAction:
        if (self.items is None) == (self.filter is None):
            raise InputError("Name the items in one way: give either `items` or `filter`.")
        which = self.filter or self.items or []
        return bulk_actions.apply_action(context.storage, self.action, which, self.label, self.question, self.seen)


class ReadChanges(Operation, route="GET actions", role="reviewer"):
    """List the actions that can still be undone, newest first."""

    def run(self, context: Context) -> list[StoredAction]:
        with context.storage.database.reading() as tx:
            return [action for action in reviewing.read_actions(tx) if not action.undone]


class UndoChange(Operation, route="POST actions/undo", role="reviewer", log="Undid a change to items"):
    """Put back what an action changed."""

    number: int

    def run(self, context: Context) -> Undone:
        return bulk_actions.undo_action(context.storage, self.number)


class RemoveItems(Operation, route="POST remove", role="reviewer", log="Removed items, or put them back"):
    """Remove items from labeling and from the labels, or with `undo` put them back."""

    items: Names
    undo: bool = False

    def run(self, context: Context) -> None:
        decisions.set_removed(context.storage, self.items, removed=not self.undo)
