"""The words for where a task stands, as they are stored and shown."""

from enum import StrEnum

OPEN = "open"
WAITING = "waiting for workers"
REMOVED = "removed"  # by the operator; no view shows such a task
COMPLETE = "complete"  # why a job ended when no task wanted another label


class Stop(StrEnum):
    CONFIDENT = "confident"
    MODELS = "settled by models"
    NOT_WORTH_IT = "not worth another label"
    OVERLAP = "overlap reached"
    KNOWN = "known answer"
    LABEL_CAP = "label cap"
    UNUSABLE = "unusable answers"
    CANNOT_TELL = "cannot tell"
    BROKEN = "broken item"
    TEAM_DONE = "everyone has answered"
    UNCHECKED = "unchecked"
    BUDGET = "budget"
    DEADLINE = "deadline"
    NO_WORKERS = "no workers"
    STOPPED = "stopped by operator"
    REFUSED = "refused by the marketplace"
    TOO_LONG = "too long for the marketplace"
    RECORD_USED_UP = "record used up"


MEANINGS: dict[str, str] = {
    OPEN: "another label is worth its price",
    WAITING: "another label is wanted, but no recently seen worker can or will give it",
    Stop.CONFIDENT: "the votes settle it",
    Stop.MODELS: "no person has seen it: after the models, a label would add too little for its price",
    Stop.NOT_WORTH_IT: "another label would add too little for its price",
    Stop.OVERLAP: "it has the fixed number of labels",
    Stop.KNOWN: "its answer is known",
    Stop.LABEL_CAP: "it has as many answers as one task may get",
    Stop.UNUSABLE: "two answers to it named no class",
    Stop.CANNOT_TELL: "two answers to it named no class, the last because the worker could not tell",
    Stop.BROKEN: "two answers to it named no class, the last because the item is broken",
    Stop.TEAM_DONE: "everyone invited has answered, and it is still in doubt",
    Stop.UNCHECKED: "one person has answered, and there is nothing to check them against",
    Stop.BUDGET: "the budget ran out first",
    Stop.DEADLINE: "the job's deadline came first",
    Stop.NO_WORKERS: "it waited, and no new worker came",
    Stop.STOPPED: "the job was stopped first",
    Stop.REFUSED: "the marketplace kept refusing its HIT; `turkseq resume` tries again",
    Stop.TOO_LONG: "its page is larger than a HIT can be; shorten it, and `turkseq add` the job again",
    Stop.RECORD_USED_UP: "the recorded crowd has no more votes on it",
}
