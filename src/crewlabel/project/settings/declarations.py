"""The settings that the owner can change while people label. The command, the page and the docs follow this list."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from typing import Any, Self
from urllib.parse import urlsplit

from crewlabel.errors import InputError, listing
from crewlabel.strategies.careless.policy import POLICIES, Policy

LARGEST = 2**31 - 1
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff]")


@dataclass(frozen=True)
class Kind:
    """`parse` may raise ValueError, and `accepts` judges its result."""

    wanted: str
    parse: Callable[[str], Any]
    accepts: Callable[[Any], object]
    choices: Sequence[str] = ()


def _one_of(*choices: str) -> Kind:
    return Kind(" or ".join(choices), str.lower, choices.__contains__, choices)


def _text(longest: int) -> Kind:
    return Kind(
        f"ordinary text of at most {longest:,} characters",
        str,
        lambda text: len(text) <= longest and not _CONTROLS.search(text),
    )


def _share(text: str) -> float:
    return float(Decimal(text[:-1].strip()) / 100) if text.endswith("%") else float(text)


def _is_address(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and bool(parts.hostname) and url.isprintable() and len(url) <= 2000


_COUNT = Kind(f"a whole number above 0 and at most {LARGEST:,}", int, lambda number: 0 < number <= LARGEST)
_AMOUNT = Kind("an amount above 0, such as 0.02", float, lambda amount: 0 < amount < math.inf)
_SHARE = Kind("between 0 and 1, such as 0.9 or 90%", _share, lambda share: 0 < share < 1)
_PARAMETER = Kind("a name of letters, digits, _ and -", str, re.compile(r"[A-Za-z0-9_-]{1,50}").fullmatch)
_ADDRESS = Kind("an address that starts with https://", str, _is_address)

GROUPS = ("Budget and target", "Careless labelers", "Paid crowd", "Instructions", "Server")
_WORK, _CARELESS, _CROWD, _WORDS, _SERVER = GROUPS


def _setting(default: Any, group: str, kind: Kind, meaning: str) -> Any:
    return field(default=default, metadata={"group": group, "kind": kind, "meaning": meaning})


@dataclass(frozen=True)
class Rules:
    budget: int | None = _setting(None, _WORK, _COUNT, "The most votes to spend.")
    price: float | None = _setting(None, _WORK, _AMOUNT, "The pay for one vote, earlier ones included.")
    money: float | None = _setting(None, _WORK, _AMOUNT, "The most money to spend. It needs a price.")
    currency: str | None = _setting(None, _WORK, _text(10), "Shown beside amounts.")
    target: float | None = _setting(None, _WORK, _SHARE, "The accuracy to reach, which an audit has to confirm.")
    floor: int | None = _setting(None, _WORK, _COUNT, "The fewest votes on one item. Items below it are asked first.")
    cap: int = _setting(10, _WORK, _COUNT, "The most votes on one item.")
    auto_stop: str = _setting("on", _WORK, _one_of("on", "off"), "Whether to stop when more votes no longer help.")
    careless: str = _setting("pause", _CARELESS, _one_of(*POLICIES), "What happens to someone who fails the test.")
    false_alarm: float = _setting(0.01, _CARELESS, _SHARE, "The most that an acceptable labeler risks ever failing it.")
    min_accuracy: float | None = _setting(
        None, _CARELESS, _SHARE, "The weakest acceptable accuracy; if unset, two thirds of the way from guessing to 1."
    )
    id_parameter: str = _setting(
        "PROLIFIC_PID", _CROWD, _PARAMETER, "The open link's parameter for the participant id."
    )
    quota: int | None = _setting(None, _CROWD, _COUNT, "The votes that each participant casts.")
    signups: int | None = _setting(None, _CROWD, _COUNT, "The most participants to let in.")
    completion_code: str | None = _setting(None, _CROWD, _text(200), "Shown to participants at their end.")
    completion_url: str | None = _setting(None, _CROWD, _ADDRESS, "Where participants are sent at their end.")
    instructions: str | None = _setting(None, _WORDS, _text(20_000), "Plain text that labelers can open at any time.")
    rate_limit: str = _setting("on", _SERVER, _one_of("on", "off"), "Whether to slow those far beyond human speed.")

    @property
    def policy(self) -> Policy:
        return Policy(self.careless, self.false_alarm, self.min_accuracy)

    @property
    def most_votes(self) -> int | None:
        """The tighter of the two budgets."""
        limits = [] if self.budget is None else [self.budget]
        if self.money and self.price:  # in decimals, or 0.3 would not buy three votes at 0.1
            limits.append(min(int(Decimal(str(self.money)) / Decimal(str(self.price))), LARGEST))
        return min(limits, default=None)

    def cost(self, votes: int) -> float | None:
        return None if self.price is None else float(Decimal(str(self.price)) * votes)

    def changed(self, texts: Mapping[str, str], fewest_classes: int) -> Self:
        """By the names that users write. An empty text puts a setting back to its default."""
        if unknown := [name for name in texts if name.replace("_", "-") not in SETTINGS]:
            raise InputError(f"There is no setting {listing(unknown)}. The settings are: {', '.join(SETTINGS)}.")
        values = {name.replace("-", "_"): _parsed(name.replace("_", "-"), text.strip()) for name, text in texts.items()}
        rules = replace(self, **values)
        rules.policy.check(fewest_classes)
        if rules.money and not (rules.price and rules.price <= rules.money):
            raise InputError("A budget in money needs a price per vote that it can pay. Set `price` as well.")
        if rules.floor and rules.floor > rules.cap:
            raise InputError(f"The floor of {rules.floor} is above the cap of {rules.cap}. Raise the cap as well.")
        return rules

    def as_text(self) -> dict[str, str]:
        values = {name: getattr(self, setting.name) for name, setting in SETTINGS.items()}
        return {
            name: "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))
            for name, value in values.items()
        }


SETTINGS = {setting.name.replace("_", "-"): setting for setting in fields(Rules)}


def _parsed(name: str, text: str) -> Any:
    kind: Kind = SETTINGS[name].metadata["kind"]
    if not text:
        return SETTINGS[name].default
    try:
        if kind.accepts(value := kind.parse(text)):
            return value
    except (ValueError, ArithmeticError):
        pass
    raise InputError(f"The {name} must be {kind.wanted}, but it is {text[:50]!r}.")
