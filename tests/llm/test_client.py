import json
import socket
import threading
import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest

from tests.daemon.crowds import spec
from tests.llm.endpoint import Endpoint, complaint, completion, serving
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm.client import Client
from turkseq.llm.outcomes import Outcome
from turkseq.llm.prompt import Prompt
from turkseq.llm.transport import Response, post

MODEL = LanguageModel(name="m", url="", model="some", input_price=Decimal(1), output_price=Decimal(2))
PROMPT = Prompt.of(spec(), {"text": "Item 1"}, "")
MOST = PROMPT.most_cost(MODEL)


def ask(transport, refused=(), **changes):
    return Client(Path(), transport).ask(msgspec.structs.replace(MODEL, **changes), PROMPT, refused)


def test_a_call_goes_only_to_its_url_with_only_its_key(monkeypatch):
    with serving(endpoint := Endpoint()) as url, serving(other := Endpoint()) as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
            monkeypatch.setenv(name, elsewhere)
        Path(".env").write_text("MY_KEY='abc${HOME}'\n")
        result = ask(post, url=url)
        ask(post, url=url, key_variable="MY_KEY")
    assert (result.answer.labels, result.cost) == ((1,), endpoint.bills[0].cost)
    assert [headers.get("Authorization") for headers in endpoint.headers] == [None, "Bearer abc${HOME}"]
    assert ([bill.url for bill in endpoint.bills], other.requests) == (["/v1/chat/completions"] * 2, [])


@pytest.mark.parametrize(
    ("mishap", "outcome", "cost"),
    [
        ("throttle", Outcome.TURNED_AWAY, 0),
        ("overloaded", Outcome.TURNED_AWAY, 0),
        ("bad key", Outcome.TURNED_AWAY, 0),
        ("moved", Outcome.TURNED_AWAY, 0),
        ("too long", Outcome.DECLINED, 0),
        ("error", Outcome.FAILED, MOST),
        ("timeout", Outcome.LOST, MOST),
        ("gateway timeout", Outcome.LOST, MOST),
        ("garbage", Outcome.LOST, MOST),
        ("no usage", Outcome.ANSWERED, MOST),
        ("ramble", Outcome.UNUSABLE, None),
        ("refuse", Outcome.UNUSABLE, None),
        ("cut off", Outcome.UNUSABLE, None),
    ],
)
def test_each_mishap_has_its_price_and_is_sent_once(mishap, outcome, cost):
    with serving(endpoint := Endpoint()) as url:
        endpoint.mishap = lambda _: mishap
        result = ask(post, url=url)
    assert (result.outcome, result.cost) == (outcome, endpoint.billed if cost is None else cost)
    assert (len(endpoint.requests), result.wait) == (1, 7 * (mishap == "throttle"))


def test_a_server_that_is_not_there_costs_nothing():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = ask(post, url=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert (result.outcome, result.cost) == (Outcome.TURNED_AWAY, 0)
    assert "cannot be reached" in result.why


@pytest.mark.parametrize(
    ("chunk", "seconds", "why"), [(1, 0.2, "within 0.2 s"), (10**6, 60, "longer than 8 MB")]
)
def test_a_reply_that_never_ends_is_given_up(chunk, seconds, why):
    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                connection.sendall(b" " * chunk)
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        result = ask(post, url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout_seconds=seconds)
    assert (result.outcome, result.cost) == (Outcome.LOST, MOST)
    assert why in result.why


def test_options_that_a_server_refuses_are_dropped_but_the_limit_is_not():
    endpoint, refused = Endpoint(), []
    endpoint.refuses = {"max_tokens", "temperature", "logprobs", "response_format"}
    while (result := ask(endpoint, refused)).refused_option:
        refused.append(result.refused_option)
    assert result.answer.labels == (1,)
    assert endpoint.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 305}, 510),  # hidden reasoning
        ({"prompt_tokens": 0, "completion_tokens": 0}, MOST),
        ({"prompt_tokens": 100, "completion_tokens": -50}, MOST),
        ({"prompt_tokens": "many", "completion_tokens": 10**30}, MOST),
    ],
)
def test_usage_is_believed_only_if_it_is_a_count(usage, cost):
    body = json.loads(completion("dog", logprobs={"content": None}).body) | {"usage": usage}
    result = ask(lambda *_: Response(200, json.dumps(body).encode()))
    assert (result.outcome, result.cost) == (Outcome.ANSWERED, cost)


def test_log_probabilities_give_the_confidence():
    logprobs = {"content": [{"token": "dog", "logprob": -0.1, "bytes": [100, 111, 103], "top_logprobs": []}]}
    assert ask(lambda *_: completion("dog", logprobs=logprobs)).answer.confidence == (0.904837,)


@pytest.mark.parametrize("status", [400, 401, 404, 429, 500])
def test_no_message_holds_the_key(status, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    why = ask(lambda *_: complaint(status, "Bad: sk-secret \x1b[31m"), key_variable="MY_KEY").why
    assert f"HTTP {status}" in why
    assert "secret" not in why
    assert why.isprintable()


@pytest.mark.parametrize("key", ["", "sk-secret\nX-Other: header"])
def test_nothing_is_sent_without_a_usable_key(key, monkeypatch):
    monkeypatch.setenv("MY_KEY", key)
    result = ask(endpoint := Endpoint(), key_variable="MY_KEY")
    assert (endpoint.requests, result.cost) == ([], 0)
    assert result.why.startswith("MY_KEY ")
    assert "secret" not in result.why
