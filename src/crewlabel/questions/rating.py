"""A question whose answer is one of several classes that lie in a row, such as 1 to 5."""

from collections.abc import Sequence

import numpy as np

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.classifiers import Classifier, OrderedClassifier
from crewlabel.questions.single_choice import SingleChoice


class Rating(SingleChoice):
    """It is fitted like a single choice, whose confusion matrices learn that neighbours are mistaken most.

    The label is the class nearest to the expected rating, so a vote that is one off still pulls it the right way.
    """

    name = "rating"
    keyword = "ratings"
    option = "rating"
    title = "A rating, lowest first"
    hint = "one rating"
    wanted = "a rating, from lowest to highest one of"
    keeps_order = True
    can_split = may_lack_classes = False

    def check_new_class(self, classes: Sequence[str], name: str) -> None:
        if not (name.isdecimal() and classes[-1].isdecimal() and int(name) > int(classes[-1])):
            raise InputError(
                f"A rating's steps keep their order, so only a number above {classes[-1]!r} can be added. "
                "For other steps, ask a new question."
            )

    def likeliest(self, probabilities: Floats) -> tuple[Ints, Floats]:
        nearest = np.rint(probabilities @ np.arange(probabilities.shape[1])).astype(np.intp)
        return nearest, probabilities[np.arange(len(nearest)), nearest]

    def joined_classifier(self, parts: Sequence[Classifier], places: Ints | None = None) -> Classifier:
        return OrderedClassifier(super().joined_classifier(parts, places))
