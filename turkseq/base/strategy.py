"""The choice of model and policy, as a job file or a command states it."""

import math

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.text import suggestion

MODELS = ("default", "majority", "one-coin", "dawid-skene", "difficulty")

# Each policy with the model that it was published with.
_OWN_MODEL = {
    "default": "default",
    "fixed": "default",
    "random": "one-coin",
    "welinder": "one-coin",
    "lindley": "one-coin",
    "okg": "one-coin",
    "crowdinc": "difficulty",
}
POLICIES = tuple(_OWN_MODEL)

_LIMITS = {
    "overlap": (1, 1000),
    "seed": (0, math.inf),
    "labels_per_round": (1, 1000),
    "confidence": (0.5, 1),
    "min_gain": (0, 1),
    "explore": (0, 1),
    "time_weight": (0, 100),
    "half_life": (5, math.inf),
}


class Strategy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: str = "auto"  # replaced by the policy's own model
    policy: str = "default"
    overlap: int = 3  # labels per task under the `fixed` policy
    seed: int = 0
    labels_per_round: int | None = None  # ordered for one task at a time: 1, or at most 3 under `crowdinc`
    confidence: float | None = None  # stop a task as soon as its label is this likely
    min_gain: float | None = None  # the default policy buys no label that is expected to gain less
    explore: float = 0.1  # the share of orders that go to a random worker
    time_weight: float = 0.0  # what a typical label's working time costs, in units of its price
    half_life: int | None = None  # a vote counts half in its worker's record after this many more of theirs

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            raise InputError(f"policy {self.policy!r} is unknown; {suggestion(self.policy, POLICIES)}")
        if self.model == "auto":
            msgspec.structs.force_setattr(self, "model", _OWN_MODEL[self.policy])
        if self.model not in MODELS:
            raise InputError(f"model {self.model!r} is unknown; {suggestion(self.model, MODELS)}")
        if self.policy == "crowdinc" and self.model != "difficulty":
            raise InputError("policy 'crowdinc' works only with model 'difficulty'")
        if self.model == "majority" and self.policy != "fixed":
            raise InputError("model 'majority' is sure after one vote, so it works only with policy 'fixed'")
        for key, (least, most) in _LIMITS.items():
            value = getattr(self, key)
            if value is not None and not least <= value <= most:
                span = f"at least {least}" if most == math.inf else f"between {least} and {most}"
                raise InputError(f"{key} must be {span}, not {value}")
