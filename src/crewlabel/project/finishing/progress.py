"""How far a project is from its certificate, as of the newest snapshot."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from crewlabel.library.certificates import Certificate, Claim
from crewlabel.project.settings.declarations import Settings
from crewlabel.store import finishing, project_row, snapshots
from crewlabel.store.engine.database import Transaction

TOO_MANY_UNCLEAR = "Too many items are unclear for the targets. Decide or remove some, or lower a target."
_NEARLY_ALL = 0.9
_USUAL_RATIO = 5  # votes that one answer of the owner's is taken to be worth, where the prices are not set
_WORTH_SAVING = 0.9  # the share of the cost below which more votes are advised


@dataclass(frozen=True)
class Way:
    """One way to the targets: so many more `votes`, and then `answers` of the owner's. `cost` needs both prices."""

    votes: int
    answers: int
    cost: float | None


@dataclass(frozen=True)
class Finishing:
    """The state of the proof. `certificate` is the number of the one that the present labels have, or None.

    `outdated` is the number of an earlier one that they no longer have. `ways` starts with the owner's working alone,
    and has a second if more votes would save some of their answers. `advice` says which to take.
    """

    claims: list[Claim]
    confidence: float
    answered: int
    unclear: int
    answers_left: int
    ways: list[Way]
    advice: str
    certificate: int | None
    outdated: int | None


def read_finishing(tx: Transaction, summary: dict[str, Any], n_items: int) -> Finishing | None:
    """Return the state of the proof, or None without a target, or until a refit has seen the present ones."""
    row = project_row.read(tx)
    settings, stored = Settings(**row.settings), summary.get("finishing")
    if not stored or stored["goal"] != settings.goal:
        return None
    number = (finishing.last_certificate(tx) or {}).get("number")
    is_certified, left = has_certificate(tx), stored["answers_left"]
    ways = [_way(settings, 0, left), *(_way(settings, votes, answers) for votes, answers in stored["after_votes"])]
    ratio = settings.owner_price / settings.price if settings.owner_price and settings.price else _USUAL_RATIO
    best = min(ways[1:], key=lambda way: way.votes / ratio + way.answers, default=ways[0])
    if is_certified:
        advice = "The targets are certified."
    elif stored["blocked"]:
        advice = TOO_MANY_UNCLEAR
    elif not left:
        advice = "Your decisions reach the targets already. Open the queue once, and the certificate is issued."
    elif not summary["informed"]:
        advice = "Nothing is known yet. A machine, some votes or your first answers will bring this figure down."
    elif row.stopped == "settled" or (best is ways[0] and summary["voted_items"]):
        advice = "More votes have stopped helping, so the rest is yours."
    elif best.votes / ratio + best.answers < _WORTH_SAVING * left:
        advice = f"About {best.votes:,} more votes first would be cheaper than your own answers."
    else:
        advice = "Your own answers are the cheaper way."
    if left and summary["informed"] and stored["answered"] + left > _NEARLY_ALL * n_items:
        advice += " As the labels stand, the targets need your answer on nearly every item."
    return Finishing(
        [Claim(**claim) for claim in stored["claims"]],
        settings.confidence,
        stored["answered"],
        stored["unclear"],
        left,
        [ways[0], best] if best.answers < left and row.stopped != "settled" else ways[:1],
        advice,
        number if is_certified else None,
        None if is_certified else number,
    )


def has_certificate(tx: Transaction) -> bool:
    """Return whether the newest snapshot's labels are certified, for the present targets, items and classes."""
    row, snapshot = project_row.read(tx), snapshots.newest(tx)
    stored = snapshot.summary.get("finishing") if snapshot and snapshot.summary["scope"] == row.scope else None
    return bool(stored and stored["certified"] and stored["goal"] == Settings(**row.settings).goal)


def read_certificate(tx: Transaction) -> Certificate | None:
    """Return the certificate of the newest snapshot's labels, or None if they have none."""
    return TypeAdapter(Certificate).validate_python(finishing.last_certificate(tx)) if has_certificate(tx) else None


def _way(settings: Settings, votes: int, answers: int) -> Way:
    is_priced = settings.owner_price and (settings.price or not votes)
    return Way(
        votes, answers, votes * (settings.price or 0) + answers * (settings.owner_price or 0) if is_priced else None
    )
