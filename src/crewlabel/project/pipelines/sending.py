"""Sending events to a receiver, signed as Standard Webhooks, and trying again after a failure."""

import asyncio
import json
import ssl
import time
from datetime import UTC, datetime
from functools import cache

import httpx
from standardwebhooks import Webhook

from crewlabel.formats.tables.writing import utc
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.pipelines.receivers import Receiver, receiver_named
from crewlabel.store import webhooks
from crewlabel.store.engine.database import Transaction
from crewlabel.store.webhooks import Delivery, StoredWebhook

TIMEOUT_SECONDS = 15
HOLD_SECONDS = 60  # far longer than a try, since the clocks of two hosts may differ
TRIES, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 20, 5, 6 * 3600


def wait_after(delivery: Delivery) -> float | None:
    """Return the seconds until a delivery that has just failed is tried again, or None if it is given up."""
    if delivery.tries + 1 >= TRIES:
        return None
    return float(min(FIRST_WAIT_SECONDS * 3**delivery.tries, LONGEST_WAIT_SECONDS))


def send_next(project: ProjectStorage, name: str) -> bool:
    """Try the oldest delivery that is due for a receiver, and return whether there was one."""
    receiver_named(name)  # before the claim, so that a server which has the receiver can send it
    with project.database.writing() as tx:
        webhook, now = webhooks.read_all(tx).get(name), time.time()
        if not (webhook and (delivery := webhooks.claim(tx, name, now, now + HOLD_SECONDS))):
            return False
    problem = send(project.name, webhook, delivery)

    def note_outcome(tx: Transaction) -> None:
        webhooks.note_try(tx, name, problem, time.time())
        if problem and (wait := wait_after(delivery)) is not None:
            webhooks.postpone(tx, delivery, time.time() + wait)
        else:
            webhooks.finish(tx, name, delivery, given_up=bool(problem))

    project.database.write(note_outcome)
    return True


def send(project: str, webhook: StoredWebhook, delivery: Delivery) -> str | None:
    """Send an event of the project with this name once, and return why that failed, or None.

    Raise InputError if the receiver is not declared. No event loop may be running on this thread.
    """
    receiver, now = receiver_named(webhook.receiver), datetime.now(UTC)
    data = {"project": project, **delivery.data}
    body = json.dumps({"type": delivery.type, "timestamp": utc(delivery.happened_at), "data": data})
    headers = {
        "content-type": "application/json",
        "user-agent": "crewlabel",
        "webhook-id": delivery.key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(webhook.secret).sign(delivery.key, now, body),
    }
    # Owners read these words, so none of them come from the receiver.
    try:
        status = asyncio.run(_post(receiver, body, headers))
    except TimeoutError:
        return f"It did not answer within {TIMEOUT_SECONDS} seconds."
    except httpx.ConnectError as error:
        return "Its certificate is not trusted." if "CERTIFICATE" in str(error) else "It cannot be reached."
    except (httpx.ProxyError, httpx.InvalidURL, ValueError, ImportError):
        return "The proxy that the server's environment names cannot be used."
    except (httpx.HTTPError, OSError):
        return "The connection broke before a whole answer came."
    if httpx.codes.is_redirect(status):
        return f"It answered {status}, and no redirect is followed."
    return None if httpx.codes.is_success(status) else f"It answered {status}."


async def _post(receiver: Receiver, body: str, headers: dict[str, str]) -> int:
    """Return the reply's status, without reading its body.

    Unlike the client's own timeouts, which count from the last byte, this one also ends a reply that trickles.
    """
    client = httpx.AsyncClient(verify=_trusted(), timeout=None, trust_env=not receiver.is_local)
    request = client.stream("POST", receiver.url, content=body, headers=headers)
    async with client, asyncio.timeout(TIMEOUT_SECONDS), request as reply:
        return reply.status_code


@cache
def _trusted() -> ssl.SSLContext:
    trusted = httpx.create_ssl_context()
    trusted.load_default_certs()  # a company's own authority is among the system's
    return trusted
