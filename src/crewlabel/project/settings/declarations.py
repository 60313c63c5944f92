"""The settings that the owner can change while people label. The command, the page and `Project` follow this list."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic.fields import FieldInfo

from crewlabel.errors import InputError, listing
from crewlabel.library.targets import targets_as_text
from crewlabel.strategies.careless.policy import Policy

LARGEST = 2**31 - 1


@dataclass(frozen=True)
class Wanted:
    """A description of a setting's valid values, for the error that refuses any other."""

    text: str


def _without_percent(value: object) -> object:
    """Return a text such as "7%" as a fraction, and any other value as it is."""
    if not (isinstance(value, str) and value.endswith("%")):
        return value
    try:
        return float(Decimal(value[:-1].strip()) / 100)  # in decimals, or 7% would be 0.07000000000000001
    except ArithmeticError:
        return value


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if not (parts.scheme in ("http", "https") and parts.hostname and url.isprintable()):
        raise ValueError("not a web address")
    return url


def _text(longest: int) -> FieldInfo:
    """Return the constraints of a text without control characters."""
    constraints: FieldInfo = Field(max_length=longest, pattern=r"^[^\x00-\x08\x0e-\x1f]*$")
    return constraints


_LOWER_CASE = BeforeValidator(lambda value: str(value).lower())

Count = Annotated[int, Field(gt=0, le=LARGEST), Wanted(f"a whole number above 0 and at most {LARGEST:,}")]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False), Wanted("an amount above 0, such as 0.02")]
Share = Annotated[
    float, Field(gt=0, lt=1), BeforeValidator(_without_percent), Wanted("between 0 and 1, such as 0.9 or 90%")
]
Confidence = Annotated[
    float, Field(ge=0.5, le=0.9999), BeforeValidator(_without_percent), Wanted("from 0.5 to 0.9999, such as 0.95")
]
Switch = Annotated[Literal["on", "off"], _LOWER_CASE, Wanted("on or off")]
Careless = Annotated[Literal["pause", "flag", "off"], _LOWER_CASE, Wanted("pause or flag or off")]
Parameter = Annotated[str, Field(pattern="^[A-Za-z0-9_-]{1,50}$"), Wanted("a name of letters, digits, _ and -")]
Address = Annotated[
    str, Field(max_length=2000), AfterValidator(_web_address), Wanted("an address that starts with https://")
]
Currency = Annotated[str, _text(10), Wanted("ordinary text of at most 10 characters")]
Code = Annotated[str, _text(200), Wanted("ordinary text of at most 200 characters")]
Prose = Annotated[str, _text(20_000), Wanted("ordinary text of at most 20,000 characters")]

GROUPS = ("Budget and target", "Careless labelers", "Paid crowd", "Instructions", "Server")
_WORK, _CARELESS, _CROWD, _INSTRUCTIONS, _SERVER = GROUPS


def _setting(default: Any, group: str, meaning: str) -> Any:
    return Field(default, description=meaning, json_schema_extra={"group": group})


@pydantic.dataclasses.dataclass(frozen=True)
class Settings:
    """A project's settings. None stands for one that is not set."""

    budget: Count | None = _setting(None, _WORK, "The most votes to spend.")
    price: Amount | None = _setting(None, _WORK, "The pay for one vote, earlier ones included.")
    money: Amount | None = _setting(None, _WORK, "The most money to spend. It needs a price.")
    currency: Currency | None = _setting(None, _WORK, "Shown beside amounts.")
    target: Share | None = _setting(None, _WORK, "The accuracy to reach, which Finish or an audit has to prove.")
    floor: Count | None = _setting(None, _WORK, "The fewest votes on one item. Items below it are asked first.")
    cap: Count = _setting(10, _WORK, "The most votes on one item.")
    auto_stop: Switch = _setting("on", _WORK, "Whether to stop when more votes no longer help.")
    careless: Careless = _setting("pause", _CARELESS, "What happens to someone who fails the test.")
    false_alarm: Share = _setting(0.01, _CARELESS, "The most that an acceptable labeler risks ever failing it.")
    min_accuracy: Share | None = _setting(
        None, _CARELESS, "The weakest acceptable accuracy; if unset, two thirds of the way from guessing to 1."
    )
    id_parameter: Parameter = _setting("PROLIFIC_PID", _CROWD, "The open link's parameter for the participant id.")
    quota: Count | None = _setting(None, _CROWD, "The votes that each participant casts.")
    signups: Count | None = _setting(None, _CROWD, "The most participants to let in.")
    completion_code: Code | None = _setting(None, _CROWD, "Shown to participants at their end.")
    completion_url: Address | None = _setting(None, _CROWD, "Where participants are sent at their end.")
    instructions: Prose | None = _setting(None, _INSTRUCTIONS, "Plain text that labelers can open at any time.")
    rate_limit: Switch = _setting("on", _SERVER, "Whether to slow those far beyond human speed.")
    targets: Prose | None = _setting(None, _WORK, "Further targets, such as: recall of cat 90%; macro-F1 0.85")
    confidence: Confidence = _setting(0.95, _WORK, "How sure a certificate has to be.")
    owner_price: Amount | None = _setting(None, _WORK, "What one answer of your own costs, to weigh it against votes.")

    @property
    def policy(self) -> Policy:
        """What is done about careless labelers."""
        return Policy(self.careless, self.false_alarm, self.min_accuracy)

    @property
    def goal(self) -> list[Any]:
        """The settings that say what is to be certified."""
        return [self.target, self.targets, self.confidence]

    @property
    def most_votes(self) -> int | None:
        """The budget in votes, or what the money buys if that is less."""
        limits = [] if self.budget is None else [self.budget]
        if self.money and self.price:  # in decimals, or 0.3 would not buy three votes at 0.1
            limits.append(min(int(Decimal(str(self.money)) / Decimal(str(self.price))), LARGEST))
        return min(limits, default=None)

    def cost(self, votes: int) -> float | None:
        """Return the pay for this many votes, or None without a price."""
        return None if self.price is None else float(Decimal(str(self.price)) * votes)

    def changed(self, changes: Mapping[str, object], fewest_classes: int) -> "Settings":
        """Return these settings with the changes, whose names may have - for _. None or "" restores a default."""
        if unknown := [name for name in changes if name.replace("_", "-") not in SETTINGS]:
            raise InputError(
                f"There is no setting {listing(unknown)}. The settings are: {', '.join(SETTINGS)}.",
                code="unknown_setting",
                values=unknown,
            )
        texts = {name.replace("-", "_"): as_typed(value).strip() for name, value in changes.items()}
        values: dict[str, Any] = {name: value for name, value in (asdict(self) | texts).items() if value != ""}
        try:
            settings = Settings(**values)
        except ValidationError as error:
            field = str(error.errors()[0]["loc"][0])
            name = field.replace("_", "-")
            message = f"The {name} must be {SETTINGS[name].wanted}, but it is {texts[field][:50]!r}."
            raise InputError(message, code="bad_setting", setting=field) from None
        settings.policy.check(fewest_classes)
        if settings.money and not (settings.price and settings.price <= settings.money):
            raise InputError("A budget in money needs a price per vote that it can pay. Set `price` as well.")
        if settings.floor and settings.floor > settings.cap:
            raise InputError(
                f"The floor of {settings.floor} is above the cap of {settings.cap}. Raise the cap as well."
            )
        return settings

    def as_text(self) -> dict[str, str]:
        """Return each setting as a user would type it, by the name that the command and the page use."""
        return {name.replace("_", "-"): as_typed(value) for name, value in asdict(self).items()}


def as_typed(value: object) -> str:
    """Return a setting's value as a user would type it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, Mapping | list | tuple):
        return targets_as_text(value)
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Setting:
    """What the command and the page show of one setting. `choices` is empty where the value is typed freely."""

    default: object
    group: str
    meaning: str
    wanted: str
    choices: list[str]


def _described(field: FieldInfo, schema: dict[str, Any]) -> Setting:
    # An optional setting keeps its metadata inside the union with None.
    metadata = field.metadata or get_args(get_args(field.annotation)[0])
    wanted = next(entry.text for entry in metadata if isinstance(entry, Wanted))
    return Setting(field.default, schema["group"], schema["description"], wanted, schema.get("enum", []))


_SCHEMAS = pydantic.TypeAdapter(Settings).json_schema()["properties"]
SETTINGS = {
    name.replace("_", "-"): _described(field, _SCHEMAS[name])
    for name, field in Settings.__pydantic_fields__.items()  # type: ignore[attr-defined]
}
