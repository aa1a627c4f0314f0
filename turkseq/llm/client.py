"""One call by the chat-completions protocol, and what it came to."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from turkseq import __version__
from turkseq.base.errors import InputError
from turkseq.base.settings import credential_in
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm.outcomes import Outcome, Result
from turkseq.llm.prompt import Prompt
from turkseq.llm.replies import Token, read_answer
from turkseq.llm.transport import NoReply, NotSent, Response, Transport
from turkseq.questions import Unreadable

# Options that some servers refuse, by the words that they refuse them with. One that knows only the newer
# name for the limit says so. Others ignore that name, so the older one is tried first.
_REFUSED_WITH = {
    "max_tokens": "max_completion_tokens",
    "logprobs": "logprobs",
    "response_format": "response.?format|schema",
    "temperature": "temperature",
}
_BAD_REQUEST = (400, 413, 415, 422)
_BUSY = (429, 503, 529)
_ERROR = (500, 502)
_QUOTED = 200  # characters of a server's complaint
_MOST_TOKENS = 10**7  # a greater count is no count

_Tokens = Annotated[int, msgspec.Meta(ge=0, le=_MOST_TOKENS)]


class _Usage(msgspec.Struct):
    prompt_tokens: Annotated[int, msgspec.Meta(ge=1, le=_MOST_TOKENS)]  # 0 is a server that does not count
    completion_tokens: _Tokens
    total_tokens: _Tokens | None = None

    @property
    def output_tokens(self) -> int:
        """Some services leave a model's reasoning out of `completion_tokens`, and charge for it."""
        return max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None
    logprobs: Any = None


class _Logprobs(msgspec.Struct):
    content: list[Token]


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: Any = None


@dataclass(frozen=True)
class Client:
    home: Path  # which holds the items' images
    transport: Transport

    def ask(self, model: LanguageModel, prompt: Prompt, refused_options: Collection[str] = ()) -> Result:
        try:
            key = credential_in(model.key_variable) if model.key_variable else None
        except InputError as error:
            return Result(Outcome.TURNED_AWAY, str(error))
        try:
            request = _request(model, prompt, self.home, refused_options)
        except OSError as error:
            return Result(Outcome.DECLINED, f"an item's image cannot be read ({error})")
        headers = {"Content-Type": "application/json", "User-Agent": f"turkseq/{__version__}"}
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        try:
            response = self.transport(
                f"{model.url}/chat/completions", headers, request, model.timeout_seconds
            )
        except NotSent as error:
            return Result(Outcome.TURNED_AWAY, str(error))
        except NoReply as error:
            return Result(Outcome.LOST, str(error), prompt.most_cost(model))
        if 200 <= response.status < 300:
            return _reply(model, prompt, response.body)
        if response.status in (*_BAD_REQUEST, 403) and (option := _option_in(response, refused_options)):
            return Result(Outcome.TURNED_AWAY, refused_option=option)
        return _refusal(model, prompt, response, key)


def _request(model: LanguageModel, prompt: Prompt, home: Path, refused: Collection[str]) -> bytes:
    schema = {"name": "answer", "strict": True, "schema": prompt.schema}
    options: dict[str, dict[str, object]] = {
        "temperature": {"temperature": 0},
        "logprobs": {"logprobs": True, "top_logprobs": 5},
        "response_format": {"response_format": {"type": "json_schema", "json_schema": schema}},
    }
    request: dict[str, object] = {
        "model": model.model,
        "messages": prompt.messages(home),
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": model.max_output_tokens,
    }
    for name, fields in options.items():
        request |= {} if name in refused else fields
    return msgspec.json.encode(request)


def _reply(model: LanguageModel, prompt: Prompt, body: bytes) -> Result:
    cost, tokens = prompt.most_cost(model), []
    try:
        completion = msgspec.json.decode(body, type=_Completion)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return Result(Outcome.LOST, f"what {model.url} sends is not a chat completion", cost)
    choice = completion.choices[0]
    with suppress(msgspec.ValidationError):  # then it is taken to have cost the most that it could
        usage = msgspec.convert(completion.usage, _Usage)
        cost = model.cost(usage.prompt_tokens, usage.output_tokens)
    with suppress(msgspec.ValidationError):
        tokens = msgspec.convert(choice.logprobs, _Logprobs).content
    if choice.finish_reason == "length":
        cut = f"a reply was cut off at {model.max_output_tokens:,} tokens"
        return Result(Outcome.UNUSABLE, f"{cut}; a model that reasons needs a higher max_output_tokens", cost)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Result(Outcome.UNUSABLE, "it refused an item", cost)
    try:
        return Result(Outcome.ANSWERED, "", cost, read_answer(prompt, choice.message.content or "", tokens))
    except Unreadable as fault:
        return Result(Outcome.UNUSABLE, str(fault), cost)


def _option_in(response: Response, refused: Collection[str]) -> str | None:
    text = response.body.decode(errors="replace").lower()
    named = (option for option, words in _REFUSED_WITH.items() if re.search(words, text))
    return next((option for option in named if option not in refused), None)


def _refusal(model: LanguageModel, prompt: Prompt, response: Response, key: str | None) -> Result:
    status = response.status
    if status in (401, 403):  # their complaints quote parts of the key
        advice = f"check the key in {model.key_variable}" if key else "it may need a key_variable"
        return Result(Outcome.TURNED_AWAY, f"the server denies access (HTTP {status}); {advice}")
    said = f"(HTTP {status}{_complaint(response.body, key)})"
    if status in _BAD_REQUEST:
        return Result(Outcome.DECLINED, f"the server declined a request {said}")
    if status in _BUSY:
        wait = (
            float(response.retry_after) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", response.retry_after) else 0
        )
        return Result(Outcome.TURNED_AWAY, f"the server is busy, or a quota is used up {said}", wait=wait)
    if status < 500:
        return Result(Outcome.TURNED_AWAY, f"the server turns calls away {said}; check `url` and `model`")
    outcome = Outcome.FAILED if status in _ERROR else Outcome.LOST  # such as a gateway that stopped waiting
    return Result(outcome, f"the server failed {said}", prompt.most_cost(model))


def _complaint(body: bytes, key: str | None) -> str:
    try:
        found = msgspec.json.decode(body)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return ""
    for field in ("error", "detail", "message"):
        found = found.get(field, found) if isinstance(found, dict) else found
    if not isinstance(found, str):
        return ""
    text = found.replace(key, "[the key]") if key else found
    return ": " + "".join(filter(str.isprintable, " ".join(text.split())[:_QUOTED]))
