"""What the owner wants done about careless labelers."""

import math
from dataclasses import dataclass
from numbers import Real

from crewlabel.errors import InputError
from crewlabel.models.careless.sequential import usual_min_accuracy

# Each policy, with the standing that it gives someone who fails the test.
POLICIES = {"pause": "paused", "flag": "flagged", "off": "active"}


@dataclass(frozen=True)
class Policy:
    """The owner's settings for the test of labelers, and for what happens to those who fail it.

    `false_alarm` bounds the chance that someone who is right `min_accuracy` of the time or more ever fails the test.
    """

    careless: str = "pause"
    false_alarm: float = 0.01
    min_accuracy: float | None = None

    def check(self, n_classes: int) -> None:
        """Raise `InputError` if a setting is not valid for a question with this many classes."""
        if not isinstance(self.careless, str) or self.careless not in POLICIES:
            raise InputError(f"There is no policy {self.careless!r} for careless labelers. Choose pause, flag or off.")
        if not isinstance(self.false_alarm, Real) or not 0 < self.false_alarm <= 0.5:
            raise InputError(
                f"The false-alarm rate must be above 0 and at most 0.5, such as 0.01, but it is {self.false_alarm!r}."
            )
        least = self.min_accuracy
        if least is not None and (not isinstance(least, Real) or not 1 / n_classes < least < 1):
            raise InputError(
                f"The weakest acceptable accuracy must lie between guessing ({1 / n_classes:.2g}) and 1, "
                f"such as 0.8, but it is {least!r}."
            )

    @property
    def threshold(self) -> float:
        """The statistic at which a labeler fails the test."""
        return -math.log(self.false_alarm)

    def new_standing(self, statistic: float, standing: str) -> str | None:
        """Return the standing that this statistic earns, or None if the labeler's `standing` stays as it is."""
        new = POLICIES[self.careless]
        return new if statistic >= self.threshold and new != "active" and standing not in (new, "paused") else None

    def ends_pause(self, statistic: float) -> bool:
        """Return whether this statistic ends a pause by the test. It must fall well, or pauses would come and go."""
        return self.careless != "off" and bool(statistic < self.threshold / 4)

    def least_accuracy(self, n_classes: int) -> float:
        """Return the lowest acceptable accuracy: the owner's, or else the default for this many classes."""
        return self.min_accuracy or usual_min_accuracy(n_classes)
