"""A question whose answer is one of several classes that lie in a row, such as 1 to 5."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.classifiers import Classifier, OrderedClassifier
from crewlabel.questions.single_choice import SingleChoice

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value


class Rating(SingleChoice):
    """It is fitted like a single choice, whose confusion matrices learn that neighbours are mistaken most.

    The label is the median of the class probabilities, so a vote that is one off still pulls it the right way.
    Their mean would take a lone vote toward the middle of the scale.
    """

    name = "rating"
    keyword = "ratings"
    option = "rating"
    title = "A rating, lowest first"
    hint = "one rating"
    wanted = "a rating, from lowest to highest one of"
    keeps_order = True
    can_split = takes_none_of_these = False

    def check_new_class(self, classes: Sequence[str], name: str) -> None:
        if not (name.isdecimal() and classes[-1].isdecimal() and int(name) > int(classes[-1])):
            raise InputError(
                f"A rating's steps keep their order, so only a number above {classes[-1]!r} can be added. "
                "For other steps, ask a new question."
            )

    def likeliest(self, probabilities: Floats) -> tuple[Ints, Floats]:
        median = (probabilities.cumsum(axis=1) >= 0.5).argmax(axis=1)
        return median, self.confidence_in(median, probabilities)

    def likeliest_in_graph(self, probabilities: "Value") -> "Value":
        is_below = probabilities.op("CumSum", probabilities.graph.ints(1)) < 0.5
        return super().likeliest_in_graph(is_below.choose(probabilities.like(0), 1))

    def joined_classifier(self, parts: Sequence[Classifier], places: Ints | None = None) -> Classifier:
        return OrderedClassifier(super().joined_classifier(parts, places))
