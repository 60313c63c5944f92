"""A mock of an OpenAI-compatible endpoint on loopback."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from support.data import CLASSES

DROP = object()  # as a reply: close the connection without one


def completion(content, finish_reason="stop", refusal=None, logprobs=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}, {}


def failure(status, message="no", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def item_in(request):
    """The text of the item that a request asks about."""
    return json.loads(request["messages"][-1]["content"].splitlines()[-1])


def is_probe(request):
    """Whether a request only tries the endpoint, and has no item."""
    return len(request["messages"]) == 1


def sides_in(request):
    """The last texts of the first and the second side of the pair that a request asks about."""
    lines = request["messages"][-1]["content"].rpartition("The item to label:")[2].splitlines()
    texts = {heading[1]: text for heading, text in pairwise(lines) if heading.startswith(('"A: ', '"B: '))}
    return json.loads(texts["A"]), json.loads(texts["B"])


def verdict(label, reason=None, chances=None):
    """Answer with this class. `chances`, by class, become the log probabilities of its token."""
    content = json.dumps(({"reason": reason} if reason else {}) | {"answer_1": label})
    others = [{"token": name, "logprob": math.log(chance)} for name, chance in (chances or {}).items()]
    opening = {"token": content.removesuffix(f'{label}"}}'), "logprob": 0}
    own = chances and {"token": label, "logprob": math.log(chances[label]), "top_logprobs": others}
    return completion(content, logprobs=chances and {"content": [opening, own, {"token": '"}', "logprob": 0}]})


def rightly(request):
    """Name the class that the item's text has in it."""
    if is_probe(request):
        return 200, completion("Yes.")[1] | {"usage": None}, {}
    return completion(json.dumps({"answer_1": next(name for name in CLASSES if name in item_in(request))}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            self.server.keys.add(self.headers["Authorization"])
            self.server.headers.update(self.headers.items())
            reply = self.server.answer(request)
        if reply is DROP:
            return
        status, body, headers = reply
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):  # the caller was killed
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    """Yields the server. It answers by its `answer(request)`, and keeps the `requests`, `keys` and `headers`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.keys, server.lock = rightly, [], set(), threading.Lock()
        server.headers = set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
