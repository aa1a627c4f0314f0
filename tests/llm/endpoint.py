"""A chat-completions server with books of its own: a transport for the virtual clock, or a real one."""

import json
import math
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from turkseq.llm.transport import NoReply, NotSent, Response

STATUSES = {"throttle": 429, "overloaded": 503, "bad key": 401, "moved": 307, "too long": 400, "error": 500}
FREE = ("unreachable", *STATUSES)
BILLED = (
    "timeout",
    "gateway timeout",
    "garbage",
    "error after work",
    "ramble",
    "refuse",
    "cut off",
    "no usage",
)


@dataclass
class Bill:
    url: str
    request: dict
    cost: int  # millionths
    mishap: str | None

    @property
    def item(self):
        return item_in(self.request)


def item_in(request):
    return int(re.search(r"Item (\d+)", json.dumps(request["messages"][1]))[1])


def right_answer(request):
    """Even items are cats. To any other question, the first answer that it allows."""
    wanted = "dog" if item_in(request) % 2 else "cat"

    def answer(schema):
        schema = schema.get("anyOf", [schema])[0]
        if schema["type"] == "array":
            return [answer(schema["items"])]
        return next((option for option in schema["enum"] if option.startswith(wanted)), schema["enum"][0])

    if "response_format" not in request:
        return wanted
    questions = request["response_format"]["json_schema"]["schema"]["properties"]
    return json.dumps({name: answer(schema) for name, schema in questions.items()})


def completion(content, usage=(100, 5), **choice):
    reply = {
        "choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"} | choice]
    }
    reply |= {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return Response(200, json.dumps(reply).encode())


def complaint(status, message, retry_after=""):
    return Response(status, json.dumps({"error": {"message": message}}).encode(), retry_after)


class Endpoint:
    def __init__(self, prices=("1", "2")):
        self.prices = prices  # for a million tokens in, and out
        self.mishap = lambda request: None
        self.answer = right_answer
        self.refuses = set()  # options
        self.requests, self.headers, self.bills = [], [], []

    @property
    def billed(self):
        return sum(bill.cost for bill in self.bills)

    def __call__(self, url, headers, body, seconds):
        request = json.loads(body)
        if (mishap := self.mishap(request)) == "unreachable":
            raise NotSent("the server cannot be reached")
        self.requests.append(request)
        self.headers.append(dict(headers))
        if mishap in STATUSES:
            return complaint(STATUSES[mishap], mishap, "7" if mishap == "throttle" else "")
        for option in sorted(self.refuses & request.keys()):
            instead = " Use 'max_completion_tokens' instead." * (option == "max_tokens")
            return complaint(400, f"Unsupported parameter: '{option}'.{instead}")
        limit = request.get("max_tokens") or request["max_completion_tokens"]
        written = {"ramble": limit - 1, "cut off": limit, "ignore the limit": 50 * limit}.get(mishap, 6)
        usage = len(json.dumps(request["messages"])) // 4, written
        cost = math.ceil(
            sum(tokens * Fraction(price) for tokens, price in zip(usage, self.prices, strict=True))
        )
        self.bills.append(Bill(url, request, cost, mishap))
        return self._reply(request, mishap, usage)

    def _reply(self, request, mishap, usage):
        match mishap:
            case "timeout":
                raise NoReply("no reply came")
            case "gateway timeout" | "error after work":
                return complaint(504 if mishap == "gateway timeout" else 500, mishap)
            case "garbage":
                return Response(200, b"<html>Welcome to our network</html>")
            case "ramble":
                return completion("It might be a cat, though some would say dog.", usage)
            case "refuse":
                return completion(None, usage, message={"content": None, "refusal": "I cannot help."})
            case "cut off":
                return completion(self.answer(request), usage, finish_reason="length")
        return completion(self.answer(request), None if mishap == "no usage" else usage)


@contextmanager
def serving(endpoint):
    """On a loopback port. Yields the URL for a job file."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(NoReply, ConnectionError):
                status, reply, retry_after = endpoint(self.path, self.headers, body, None)
                self.send_response(status)
                self.send_header("Content-Length", str(len(reply)))
                self.send_header("Location", "/elsewhere")
                self.send_header("Retry-After", retry_after)
                self.end_headers()
                self.wfile.write(reply)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
