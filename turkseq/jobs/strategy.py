"""The choice of model and policy, as a job file or a command states it."""

import msgspec


class Strategy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: str = "default"
    policy: str = "default"
    overlap: int = 3  # labels per task under the `fixed` policy
    seed: int = 0
