"""The one shape of every model's predictions, and the names that turkseq gives to models of its own."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

CLASSIFIER = "classifier"  # the model behind an item table's own prediction columns
LEARNER = "item text"  # the model that `learn` trains
VECTORS_FOLDER = "vectors"  # where its sentence embeddings are cached

# For each question, by the model's name: (tasks, width), with a row of NaN where the model says nothing.
Predictions: TypeAlias = list[dict[str, "NDArray[np.float64]"]]


def has_prediction(rows: "NDArray[np.float64]") -> "NDArray[np.bool_]":
    """The tasks that one model speaks for."""
    is_a_number: NDArray[np.bool_] = rows[:, 0] == rows[:, 0]  # with no need to load numpy
    return is_a_number
