"""A real receiver of webhooks on loopback, which verifies them with the package that the standard's authors publish."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from standardwebhooks import Webhook, WebhookVerificationError

from support.crew import eventually


class Try(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]


class Receiver(ThreadingHTTPServer):
    """Takes the events that `secret` has signed, and refuses others.

    `tries` has every request, and `events` the payloads that were taken. `answer` gets the request's handler, and
    returns the status to answer with, or None once it has answered by itself.
    """

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks"
        self.secret, self.tries, self.events = None, [], []
        self.answer = lambda _: 204
        self.closing = threading.Event()

    def data_of(self, kind):
        return [event["data"] for event in self.events if event["type"] == kind]

    def wait_for(self, kind, count=1):
        """Returns the data of the events of a type, once there are so many."""
        eventually(lambda: len(self.data_of(kind)) >= count)
        return self.data_of(kind)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        receiver.tries.append(own := Try(self.path, {name.lower(): text for name, text in self.headers.items()}, body))
        with suppress(OSError):  # the sender has stopped waiting
            status = receiver.answer(self) if _is_signed(own, receiver.secret) else 401
            if status is not None:
                receiver.events += [json.loads(body)] * (status < 300)
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

    def log_message(self, *_):
        pass


def _is_signed(request, secret):
    with suppress(WebhookVerificationError):
        return secret and Webhook(secret).verify(request.body, request.headers)
    return False


@contextmanager
def receiving(port=0):
    """Yields a receiver. Declare its `url`, and set its `secret` to what `add_webhook` returns."""
    with Receiver(port) as receiver:
        (thread := threading.Thread(target=receiver.serve_forever, args=(0.01,), daemon=True)).start()
        try:
            yield receiver
        finally:
            receiver.closing.set()
            receiver.shutdown()
            thread.join()
