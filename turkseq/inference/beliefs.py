"""What a model answers."""

from dataclasses import dataclass

from turkseq.inference.votes import FloatArray


@dataclass
class Beliefs:
    posterior: FloatArray  # (tasks, classes)
    confusion: FloatArray  # (workers, true class, label given)
    accuracy: FloatArray  # (workers,)
    checked: FloatArray  # (workers,) how many of their votes could be compared with other evidence
