"""What a job's budget should buy, what a fifth more would change, and when the job should end.

It states only what the job's own results can later bear out. True accuracy is not among that.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from turkseq.base.clock import HOUR
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.questions.fitting import FormBeliefs
from turkseq.results.evidence import Evidence
from turkseq.results.rehearsal import Rehearsal
from turkseq.store.jobs import Job
from turkseq.store.report import first_booked_at, latest_answer_times
from turkseq.store.store import Store

MORE = 1.2
_LEAST_CHECKED = 150  # votes that could be compared with others, before which the workers are unknown
_Z = np.array([-1.645, 0, 1.645])  # a 90% range

# How rehearsals differ from recorded crowds; `python -m benchmarks forecast` checks these on other crowds.
# Each miss is a standard deviation.
_MISS_DEMAND = 0.5  # of the log of the labels that the policy still wants
_LEARNING, _MISS_DOUBT = 0.5, 0.5  # of the log odds of doubt, which falls as workers become better known
_MISS_ONE_VOTE = 5.0  # the same, were the workers judged by one vote; it falls with the root of the votes
_UPSETS, _MISS_CHANGED = 1.8, 0.4  # real votes change this many times as many labels; the miss is of the log

_PACE_ANSWERS = (20, 500)  # the fewest to judge the pace by, and how many count as recent
_PACE_SWING = 2


class Range(NamedTuple):
    low: float
    likely: float
    high: float


@dataclass(frozen=True)
class Forecast:
    items: int
    items_labelled: int
    labels: Range  # bought by the end, those so far included
    extra_labels: int | None  # what a fifth more would pay for; None with no limit
    confidence: Range | None  # the mean of the labelled items, once the workers are known
    changed: Range | None  # items whose label the extra labels would change, which bounds their gain
    hours_left: Range | None  # None until there is a pace to go by


class _Outlook(NamedTuple):
    """About the tasks that the crowd has to label."""

    labels: FloatArray  # per task, as a range
    doubt: FloatArray | None = None
    changed: FloatArray | None = None


def forecast(store: Store, evidence: Evidence, left: int | None, now: float) -> Forecast:
    """`left` is how many more labels the job's limits cover."""
    job, items = evidence.job, int((~evidence.left_out).sum())
    tasks = np.flatnonzero(~evidence.left_out & ~evidence.settled)
    extra = None if left is None else round((MORE - 1) * (job.labels + left))
    if not len(tasks):
        nothing = Range(0, 0, 0)
        return Forecast(items, items, Range(*[job.labels] * 3), extra, Range(1, 1, 1), nothing, nothing)

    # From here on, labels are counted per task that the crowd has to label.
    have = float(evidence.votes.per_task()[tasks].mean())
    per_label = _useful_share(evidence) / len(tasks)
    most = max(have, job.spec.label_cap)
    budget = most if left is None else min(most, have + left * per_label)
    budget = have if job.state == "done" else budget
    if (beliefs := evidence.fit()).checked.sum() >= _LEAST_CHECKED:
        outlook = _rehearsed(evidence, beliefs, tasks, have, budget, (extra or 0) * per_label)
    else:
        outlook = _Outlook(_possible_labels(evidence, tasks, have, budget))
    to_buy = (outlook.labels.clip(have, budget) - have) / per_label

    unlabelled = int((~evidence.labelled[tasks]).sum()) - round(to_buy[1] * per_label * len(tasks))
    labelled = items - max(0, unlabelled)
    confidence = changed = None
    if outlook.doubt is not None and can_forecast_confidence(job):
        share = 1 - (items - len(tasks)) / labelled  # the known answers leave no doubt
        high, likely, low = (1 - share * outlook.doubt).tolist()
        confidence = Range(math.floor(100 * low) / 100, round(likely, 3), math.ceil(100 * high) / 100)
    if outlook.changed is not None and extra:
        changed = Range(*outlook.changed.clip(0, min(extra, len(tasks))).round().astype(int).tolist())
    labels = Range(*(job.labels + round(count) for count in to_buy.tolist()))
    return Forecast(items, labelled, labels, extra, confidence, changed, _hours_left(store, job, to_buy, now))


def can_forecast_confidence(job: Job) -> bool:
    """The other models start out too sure, and their rehearsals end up to 8 points too high."""
    return job.spec.model == "default"


def _possible_labels(evidence: Evidence, tasks: IntArray, have: float, budget: float) -> FloatArray:
    """Before the workers are known, only the job's limits say how many labels it will take."""
    spec = evidence.job.spec
    if spec.policy == "fixed":
        return np.full(3, float(spec.overlap))
    firsts = have + np.mean(~evidence.labelled[tasks])
    return np.array([firsts, max(firsts, spec.overlap), budget])


def _rehearsed(
    evidence: Evidence, beliefs: FormBeliefs, tasks: IntArray, have: float, budget: float, extra: float
) -> _Outlook:
    rehearsal = Rehearsal(evidence, beliefs, tasks)
    start = rehearsal.buy_up_to(0)
    end = rehearsal.buy_up_to(start.votes + budget - have)
    richer = rehearsal.buy_up_to(start.votes + budget - have + extra)
    wanted = (richer.votes - start.votes) * np.exp(_Z * _MISS_DEMAND)
    if np.isnan(end.confidence).all():  # only gold items have votes, and no more can be bought
        return _Outlook(have + wanted)
    to_come = 1 - start.votes / max(end.votes, 1 / len(tasks))
    miss = np.hypot(_MISS_DOUBT * to_come**2, _MISS_ONE_VOTE * np.sqrt(to_come / beliefs.checked.sum()))
    doubt = expit(logit(1 - np.nanmean(end.confidence)) - _LEARNING * to_come**2 + _Z * miss)
    changed = _UPSETS * np.mean((richer.labels != end.labels).any(axis=1)) * len(tasks)
    return _Outlook(have + wanted, doubt, changed * np.exp(_Z * _MISS_CHANGED) + _Z * np.sqrt(changed + 1))


def _useful_share(evidence: Evidence) -> float:
    """Gold items and unusable answers are paid for too."""
    useful, paid = (~evidence.left_out[evidence.votes.task]).sum(), len(evidence.answers.task)
    expected = 1 - evidence.job.spec.gold_share * bool(evidence.gold.any())
    weight = 500  # labels after which what was seen counts as much as what was expected
    return float((useful + weight * expected) / (paid + weight))


def _hours_left(store: Store, job: Job, to_buy: FloatArray, now: float) -> Range | None:
    """Between the recent pace and the whole job's, which includes the hours when nobody worked."""
    if job.state == "done":
        return Range(0, 0, 0)
    fewest, recent = _PACE_ANSWERS
    times = latest_answer_times(store, job.id, recent)
    if len(times) < fewest or times[0] == times[-1]:
        return None
    start = first_booked_at(store, job.id)
    quick, slow = sorted([(times[0] - times[-1]) / len(times), (max(now, times[0]) - start) / job.labels])
    seconds = to_buy * np.array([quick / _PACE_SWING, (quick + slow) / 2, slow * _PACE_SWING])
    if job.spec.deadline is not None:
        seconds = seconds.clip(0, max(0, job.spec.deadline - now))
    return Range(*(seconds / HOUR).round(2).tolist())
