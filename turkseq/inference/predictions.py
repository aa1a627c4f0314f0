"""What models say about one question's tasks. People define the label, and models predict it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from turkseq.base.predictors import has_prediction
from turkseq.inference.votes import BoolArray, FloatArray

Predictions = Mapping[str, FloatArray]  # by the model's name: (tasks, width), NaN where it says nothing

_SAME_REACH = 0.8  # of the tasks that the widest model of a tier covers


class Tier(NamedTuple):
    """Models that cover about as many tasks as each other."""

    names: list[str]
    covered: BoolArray


class Doubt(NamedTuple):
    """The error expected of each task, going by the models alone: with none, and then after each tier."""

    tiers: list[list[str]]
    steps: list[FloatArray]

    @property
    def left(self) -> FloatArray:
        return self.steps[-1]

    def around(self, name: str) -> tuple[FloatArray, FloatArray]:
        """Before this model's tier, and after it."""
        at = next((at for at, names in enumerate(self.tiers) if name in names), None)
        return (self.left, self.left) if at is None else (self.steps[at], self.steps[at + 1])


def covered(predictions: Predictions | None, n_tasks: int) -> BoolArray:
    """The tasks that have a prediction."""
    some = np.zeros(n_tasks, dtype=bool)
    for rows in (predictions or {}).values():
        some |= has_prediction(rows)
    return some


def tiers(predictions: Predictions) -> list[Tier]:
    """The widest first. Each tier is judged on top of those before it, and they without it.

    So a model that was shown only the doubtful tasks is judged on such tasks alone, and the models that saw
    everything are still judged on every vote.
    """
    reach = {name: int(has_prediction(rows).sum()) for name, rows in sorted(predictions.items())}
    groups: list[list[str]] = []
    for name in sorted(filter(reach.get, reach), key=lambda name: -reach[name]):
        if groups and reach[name] >= _SAME_REACH * reach[groups[-1][0]]:
            groups[-1].append(name)
        else:
            groups.append([name])
    return [
        Tier(names, np.any([has_prediction(predictions[name]) for name in names], axis=0)) for names in groups
    ]
