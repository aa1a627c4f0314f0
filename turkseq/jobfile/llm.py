"""The [[llm]] tables of a job file: which language models may be asked, where, and at what price."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from turkseq.base.errors import InputError
from turkseq.base.predictors import CLASSIFIER, LEARNER
from turkseq.base.settings import plain_url

MOST_MODELS = 10

_PRICE = re.compile(r"[0-9]{1,6}(\.[0-9]{0,9})?|\.[0-9]{1,9}")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class _Stated(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str  # among the job's predictions
    url: str  # to which /chat/completions is added
    model: Annotated[str, Meta(min_length=1, max_length=500)]  # as the server knows it
    key_variable: str | None = None
    max_output_tokens: Annotated[int, Meta(ge=1, le=100_000)] = 512  # a model's reasoning counts too
    at_once: Annotated[int, Meta(ge=1, le=64)] = 4
    calls_per_minute: Annotated[float, Meta(ge=1)] | None = None
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120


class LanguageModelKeys(_Stated, frozen=True, kw_only=True):
    input_price: str | None = None
    output_price: str | None = None


class LanguageModel(_Stated, frozen=True, kw_only=True):
    input_price: Decimal = Decimal(0)  # for a million tokens, and so millionths for one
    output_price: Decimal = Decimal(0)

    @property
    def is_paid(self) -> bool:
        return bool(self.input_price or self.output_price)

    def cost(self, input_tokens: int, output_tokens: int) -> int:
        """In millionths."""
        return math.ceil(input_tokens * self.input_price + output_tokens * self.output_price)


def checked_models(
    tables: Sequence[LanguageModelKeys], shown: Mapping[str, str], budget: int | None
) -> tuple[LanguageModel, ...]:
    if len(tables) > MOST_MODELS:
        raise InputError(f"llm: there are {len(tables):,} models; the limit is {MOST_MODELS}")
    models, taken = tuple(map(_checked, tables)), {CLASSIFIER, LEARNER}
    for model in models:
        if model.name.casefold() in taken:
            raise InputError(f"llm: the name {model.name!r} is taken; give each model its own")
        taken.add(model.name.casefold())
        if model.is_paid and budget is None:
            raise InputError(
                f"the model {model.name} is paid for, so add the key 'budget', the most that the job may "
                'cost: budget = "20.00"'
            )
    if models and (unread := [name for name, kind in shown.items() if kind in ("audio", "video")]):
        raise InputError(f"llm: a model is sent text and images, and {unread[0]!r} is {shown[unread[0]]}")
    return models


def replaced_models(old: Sequence[LanguageModel], new: Sequence[LanguageModel]) -> list[str]:
    """Those whose answers an edit sets aside: they are gone, or their name now stands for another model."""
    kept = {(each.name, each.model) for each in new}
    return [each.name for each in old if (each.name, each.model) not in kept]


def _checked(keys: LanguageModelKeys) -> LanguageModel:
    if not re.fullmatch(r"\w[\w .:/-]{0,63}", keys.name):
        raise InputError(f"llm: name: {keys.name!r} will not do; use up to 64 letters, digits and hyphens")
    where = f"llm {keys.name}"
    url = plain_url(keys.url, f"{where}: url").removesuffix("/chat/completions")
    if not (url.isascii() and url.isprintable()):
        raise InputError(f"{where}: url holds a special character; copy it again")
    if keys.key_variable is not None:
        _check_variable(keys.key_variable, f"{where}: key_variable")
    may_be_free = urlsplit(url).hostname in _THIS_MACHINE and keys.input_price is keys.output_price is None
    prices = {
        key: Decimal(0) if may_be_free else _price(getattr(keys, key), f"{where}: {key}")
        for key in ("input_price", "output_price")
    }
    return msgspec.convert(msgspec.structs.asdict(keys) | prices | {"url": url}, LanguageModel)


def _check_variable(name: str, where: str) -> None:
    # Not echoed, and in capitals only: it may be the key itself.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
        raise InputError(f'{where} names the variable that holds the key, in capitals, as in "MY_KEY"')
    if name.startswith(("TURK", "AWS_")):
        raise InputError(f"{where}: names that start with TURK or AWS_ are kept for turkseq's own settings")


def _price(written: str | None, where: str) -> Decimal:
    if written is None or not _PRICE.fullmatch(plain := written.removeprefix("$")):
        raise InputError(f'{where}: give the price of a million tokens, like "0.15", or "0" if they are free')
    return Decimal(f"{Decimal(plain).normalize():f}")
