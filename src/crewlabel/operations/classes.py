"""The operations on questions and their classes. `question` may be left out wherever the project has only one."""

from pydantic import Field

from crewlabel.operations.base import Context, Operation, Warned
from crewlabel.operations.fields import Classes, Condition, OptionalText, RequestModel, Text, Texts
from crewlabel.project.review.clusters import Cluster, suggest_clusters
from crewlabel.project.settings import classes
from crewlabel.project.settings.classes import ClassRow
from crewlabel.project.settings.questions import WRITTEN, QuestionPlan, add_question
from crewlabel.questions import DEFAULT_KIND, QUESTION_KINDS


class _OnClass(Operation):
    name: Text
    question: str | None = None


class ReadClasses(Operation, route="GET classes"):
    """List the classes of all questions."""

    def run(self, context: Context) -> list[ClassRow]:
        return classes.read_classes(context.storage)


class AddClass(_OnClass, route="POST classes/add", log="Added a class"):
    """Add a class, or bring back one that was merged, retired or deleted. The `items` get it as the owner's label.

    With `items`, it may also be a class that is in use.
    """

    items: Texts = Field(default=[])

    def run(self, context: Context) -> None:
        classes.add_class(context.storage, self.question, self.name, self.items)


class RenameClass(_OnClass, route="POST classes/rename", log="Renamed a class"):
    """Give a class another name."""

    to: Text

    def run(self, context: Context) -> None:
        classes.rename_class(context.storage, self.question, self.name, self.to)


class MergeClass(_OnClass, route="POST classes/merge", log="Merged two classes"):
    """Merge a class into another, so that its votes and labels count as the other's."""

    to: Text

    def run(self, context: Context) -> None:
        classes.merge_class(context.storage, self.question, self.name, self.to)


class SplitClass(_OnClass, route="POST classes/split", log="Split a class"):
    """Replace a class by several. A vote for it counts as one for either of them."""

    into: Classes

    def run(self, context: Context) -> None:
        classes.split_class(context.storage, self.question, self.name, self.into)


class RetireClass(_OnClass, route="POST classes/retire", log="Retired a class"):
    """Stop offering a class to labelers. Items keep it as their label."""

    def run(self, context: Context) -> None:
        classes.retire_class(context.storage, self.question, self.name)


class DeleteClass(_OnClass, route="POST classes/delete", log="Deleted a class"):
    """Take a class out, so that its items are asked about again."""

    def run(self, context: Context) -> None:
        classes.delete_class(context.storage, self.question, self.name)


class DescribeClass(_OnClass, route="POST classes/describe", log="Described a class"):
    """Set the description and the group that labelers see with a class. null leaves one as it is."""

    description: OptionalText = None
    group: OptionalText = None

    def run(self, context: Context) -> None:
        classes.describe_class(context.storage, self.question, self.name, self.description, self.group)


class AllowNoneOfThese(Operation, route="POST classes/none-of-these", log="Allowed “none of these”"):
    """Let labelers answer that an item has none of the classes."""

    question: str | None = None

    def run(self, context: Context) -> None:
        classes.allow_none(context.storage, self.question)


class NewQuestion(RequestModel):
    """A question to ask."""

    name: Text
    classes: Classes = Field(default=[])
    kind: Text = Field(default=DEFAULT_KIND.name, description=", ".join([*QUESTION_KINDS, WRITTEN]))
    only_if: Condition = None
    none_of_these: bool = False
    required: bool = Field(default=False, description="Whether a vote needs a text, if the question is written")

    def plan(self) -> QuestionPlan:
        """Return the question as a project takes it."""
        return QuestionPlan(
            self.name, self.classes, self.kind, self.only_if, self.none_of_these, required=self.required
        )


class AddQuestion(NewQuestion, Operation, route="POST questions/add", log="Added a question"):
    """Ask a further question. `only_if` names an earlier one and the answers that lead here: ["label", ["dog"]]."""

    def run(self, context: Context) -> Warned:
        return Warned(add_question(context.storage, self.plan()))


class SuggestClusters(Operation, route="GET clusters"):
    """List groups of items that may be a class which is missing, as of the last refit."""

    question: str | None = None

    def run(self, context: Context) -> list[Cluster]:
        return suggest_clusters(context.storage, self.question)
