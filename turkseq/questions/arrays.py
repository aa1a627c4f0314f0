"""numpy, imported on first use. `status` needs a job's questions, and would take twice as long with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["BoolArray", "FloatArray", "IntArray", "np"]


class _Numpy:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("numpy"), name)


if TYPE_CHECKING:
    import numpy as np

    from turkseq.inference.votes import BoolArray, FloatArray, IntArray
else:
    np = _Numpy()
    BoolArray = FloatArray = IntArray = Any
