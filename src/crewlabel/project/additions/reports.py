"""What is known of each addition, and what needs the owner's attention."""

from dataclasses import dataclass
from typing import Literal

from crewlabel.errors import counted


@dataclass(frozen=True)
class Shift:
    """A class that is clearly more common among an addition's labels than among the earlier ones, with both shares."""

    question: str
    label: str
    before: float
    now: float


@dataclass(frozen=True)
class Addition:
    """The `items` that one call of `add` brought, at a `time` in seconds since 1970. The rest is as of the last refit.

    `estimated_accuracy`, from `low` to `high`, is that of their labels on the weakest question. `unlike` is the
    estimated share that is unlike the earlier items, and `drift` says that this is no chance. `class_shift` sums the
    rises in `shifts`. `abstained` marks the items that joined because a model had abstained on them.
    """

    number: int
    time: float
    items: int
    estimated_accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    drift: bool = False
    unlike: float | None = None
    class_shift: float | None = None
    answered: int = 0
    none_of_these: int = 0
    abstained: bool = False
    shifts: tuple[Shift, ...] = ()


@dataclass(frozen=True)
class Notice:
    """Something about an addition that needs attention: so many `items` are `unlike` the earlier, or got `none`.

    `question` is the one for which groups of them are suggested, or None if no question takes new classes so.
    """

    addition: int
    kind: Literal["unlike", "none"]
    items: int
    question: str | None

    def __str__(self) -> str:
        count = counted(self.items, "item")
        if self.kind == "none":
            return f"“None of these” has risen: {count} got it by addition {self.addition}"
        return f"Addition {self.addition} has {count} unlike any earlier, which may fit no class"
