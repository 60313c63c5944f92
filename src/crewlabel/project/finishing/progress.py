"""How far a project is from its certificate, by the newest snapshot and what the owner has done since."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from crewlabel.library.certificates import Certificate, Claim
from crewlabel.project.finishing.proofs import targets_of
from crewlabel.project.settings.declarations import Settings
from crewlabel.store import decisions, finishing, items, project_row, questions, snapshots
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

    `outdated` is the number of an earlier one that they no longer have. While `checking`, the items, the classes or
    certified labels have changed, and there are no `claims` until the next refit.
    `ways` starts with the owner's working alone, and has a second if more votes would save some of their answers.
    `advice` says which to take.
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
    checking: bool = False


def read_finishing(tx: Transaction, summary: dict[str, Any], n_items: int) -> Finishing | None:
    """Return the state of the proof, or None without a target, or until a refit has seen the present ones."""
    row = project_row.read(tx)
    settings, stored = Settings(**row.settings), summary.get("finishing")
    if not stored or stored["goal"] != settings.goal:
        return None
    number = (finishing.last_certificate(tx) or {}).get("number")
    is_certified = has_certificate(tx)
    may_hold = was_certified(tx)
    is_checking = summary["scope"] != row.scope or (may_hold and not is_certified)
    # A long queue is answered without any refit, so the answers since the last one are counted here.
    is_edited = summary.get("edits") != row.edits
    answered, unclear = _count_answers(tx, settings) if is_edited else (stored["answered"], stored["unclear"])
    since = answered + unclear - stored["answered"] - stored["unclear"]
    left = stored["answers_left"] and max(stored["answers_left"] - since, 1)
    after_votes = (_way(settings, votes, max(answers - since, 1)) for votes, answers in stored["after_votes"])
    ways = [_way(settings, 0, left), *after_votes]
    ratio = settings.owner_price / settings.price if settings.owner_price and settings.price else _USUAL_RATIO
    best = min(ways[1:], key=lambda way: way.votes / ratio + way.answers, default=ways[0])
    if is_certified:
        advice = "The targets are certified."
    elif is_checking:
        advice = "The latest changes are being checked. The next refit shows what is proved."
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
    if left and summary["informed"] and answered + left > _NEARLY_ALL * n_items:
        advice += " As the labels stand, the targets need your answer on nearly every item."
    return Finishing(
        [] if is_checking else [Claim(**claim) for claim in stored["claims"]],
        settings.confidence,
        answered,
        unclear,
        left,
        [ways[0], best] if best.answers < left and row.stopped != "settled" else ways[:1],
        advice,
        number if is_certified else None,
        None if may_hold else number,
        is_checking,
    )


def was_certified(tx: Transaction) -> bool:
    """Return whether the newest snapshot's labels are certified, for the present targets, items and classes."""
    row, snapshot = project_row.read(tx), snapshots.newest(tx)
    stored = snapshot.summary.get("finishing") if snapshot and snapshot.summary["scope"] == row.scope else None
    return bool(stored and stored["certified"] and stored["goal"] == Settings(**row.settings).goal)


def has_certificate(tx: Transaction) -> bool:
    """Return whether the labels are certified, and nothing has happened since that could have changed one."""
    snapshot = snapshots.newest(tx)
    if snapshot is None or not was_certified(tx):
        return False
    if snapshot.summary["finishing"].get("is_fixed"):  # so only the owner can change them
        return bool(snapshot.summary["edits"] == project_row.read(tx).edits)
    return snapshot.number == project_row.revision(tx)


def read_certificate(tx: Transaction) -> Certificate | None:
    """Return the certificate of the present labels, or None if they have none or a refit has yet to tell."""
    return TypeAdapter(Certificate).validate_python(finishing.last_certificate(tx)) if has_certificate(tx) else None


def _count_answers(tx: Transaction, settings: Settings) -> tuple[int, int]:
    """Return how many items the owner has labelled for all the targets, and how many others they could not tell."""
    asked, removed = questions.read(tx), set(items.removed(tx))
    numbers = {target.question for target in targets_of(settings, asked)}
    answered = set.intersection(*(set(decisions.read_final(tx, asked[number])) for number in numbers))
    return len(answered - removed), len(set(finishing.unclear(tx)) - answered - removed)


def _way(settings: Settings, votes: int, answers: int) -> Way:
    is_priced = settings.owner_price and (settings.price or not votes)
    return Way(
        votes, answers, votes * (settings.price or 0) + answers * (settings.owner_price or 0) if is_priced else None
    )
