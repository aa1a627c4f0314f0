"""The job's error rate, as measured on a random sample."""

import shlex
from bisect import bisect_left
from dataclasses import dataclass
from math import exp, isqrt, lgamma

import numpy as np

from turkseq.base.text import count
from turkseq.questions import NO_LABEL, Question
from turkseq.questions.arrays import BoolArray, IntArray
from turkseq.questions.partial import as_rows, ruled_out
from turkseq.store.expert import Audit, audit_basis, audits_of, checks_of
from turkseq.store.jobs import Job
from turkseq.store.store import Store

_TAIL = 0.025  # on each side of a 95% interval


@dataclass(frozen=True)
class Rate:
    population: int
    checked: int
    wrong: int
    skipped: int  # left blank, wholly or in part, down to the last answered row in the order drawn
    error_rate: float
    low: float
    high: float


@dataclass(frozen=True)
class QuestionFinding(Rate):
    question: str
    wrong_means: str  # where that is not plain
    mean_distance: float | None  # from the expert's answers, where a label may be more or less wrong
    unit: str

    def sentence(self) -> str:
        meaning = f" ({self.wrong_means})" if self.wrong_means else ""
        said = (
            f"{self.question}: {self.wrong:,} of {self.checked:,} wrong{meaning}, "
            f"{_interval(self.error_rate, self.low, self.high)}"
        )
        if self.mean_distance is None:
            return f"{said}."
        return f"{said}; off by {self.mean_distance:.2f} {self.unit}s on average."


@dataclass(frozen=True)
class Finding(Rate):
    """About the items whose labels rested on the crowd or on models when the sample was drawn.

    An item is wrong if any of those labels is.
    """

    number: int
    unanswered: int  # the skipped ones included
    error_left: float  # this and the next two: once the expert's answers have replaced the audited labels
    low_left: float
    high_left: float
    expected_error: float
    blind: bool  # every answer came on a sheet that is known to hide the crowd's
    current: bool  # False once the job has gained other evidence
    noun: str  # "label", or "item" where an item has several
    questions: list[QuestionFinding]  # those that the expert answered

    @property
    def details(self) -> list[QuestionFinding]:
        """The questions' findings, unless they only repeat the whole."""
        return [each for each in self.questions if self.noun != "label" or each.unit]

    def sentences(self) -> list[str]:
        verb, rate = "was" if self.wrong == 1 else "were", _interval(self.error_rate, self.low, self.high)
        how = "" if self.noun == "label" else " on some question"
        said = [
            f"{self.wrong:,} of {count(self.checked, f'audited {self.noun}')} {verb} wrong{how}: "
            f"an error rate of {rate} among {count(self.population, self.noun)}.",
            *(each.sentence() for each in self.details),
        ]
        if self.skipped:
            said.append(
                f"The interval allows for {count(self.skipped, 'row')} that the expert skipped, left "
                "incomplete or sorted out of the order drawn; answers to them would narrow it."
            )
        if not self.current:
            said.append(
                "The job has gained votes, items, predictions or reviews since the sample was drawn, so "
                "today's labels are unaudited."
            )
        elif self.wrong:
            left = _interval(self.error_left, self.low_left, self.high_left)
            said.append(f"The expert's answers have replaced the wrong ones found, which leaves {left}.")
        return said


def _interval(rate: float, low: float, high: float) -> str:
    return f"{rate:.1%}" if low == high else f"{rate:.1%} (95% interval {low:.1%} to {high:.1%})"


def assurance(store: Store, job: Job) -> str:
    """What stands behind the confidence that a view shows."""
    if (finding := latest_finding(store, job)) and finding.current:
        left = _interval(finding.error_left, finding.low_left, finding.high_left)
        wrong = "wrong labels" if finding.noun == "label" else "items with a wrong label"
        return f"By the latest audit, the share of {wrong} in {job.name} is {left}."
    return (
        "Confidence and accuracy are the model's own estimates, unaudited. "
        f"`turkseq audit {shlex.quote(job.name)} -o sample.xlsx` measures the error rate."
    )


def latest_finding(store: Store, job: Job) -> Finding | None:
    """From the newest audit that has an answer."""
    findings = (finding_of(store, job, audit) for audit in reversed(audits_of(store, job.id)))
    return next(filter(None, findings), None)


def finding_of(store: Store, job: Job, audit: Audit) -> Finding | None:
    questions, checks = job.spec.questions, checks_of(store, audit)
    labels = as_rows(questions, [check.labels for check in checks])
    answers = as_rows(questions, [check.answer for check in checks])
    if not (answered := (answers != NO_LABEL).any(axis=1)).any():
        return None
    drawn = labels != NO_LABEL
    # A label is wrong too where the expert's earlier answers say that its question does not apply.
    judged = drawn & ((answers != NO_LABEL) | ruled_out(questions, answers))
    right = np.column_stack(
        [each.are_right(labels[:, at], answers[:, at]) for at, each in enumerate(questions)]
    )
    wrong = judged & ~(right & (answers != NO_LABEL))
    lost = answered & ~drawn.any(axis=1)  # an edit has removed the class that it had
    whole = _rate(answered, wrong.any(axis=1) | lost, (drawn & ~judged).any(axis=1), audit.population)
    corrected = whole.wrong / whole.population
    by_question = []
    for at in np.flatnonzero(judged.any(axis=0)).tolist():
        rows, size = drawn[:, at], audit.by_question.get(questions[at].name, audit.population)
        rate = _rate(judged[rows, at], wrong[rows, at], ~judged[rows, at], size)
        by_question.append(_question_finding(questions[at], rate, labels[rows, at], answers[rows, at]))
    return Finding(
        **vars(whole),
        number=audit.number,
        unanswered=len(checks) - whole.checked,
        error_left=whole.error_rate - corrected,
        low_left=whole.low - corrected,
        high_left=whole.high - corrected,
        expected_error=audit.expected_error,
        blind=all(check.blind for check in checks if check.answer),
        current=audit.basis == audit_basis(store, job),
        noun="label" if sum(question.has_result for question in questions) == 1 else "item",
        questions=by_question,
    )


def _rate(answered: BoolArray, wrong: BoolArray, incomplete: BoolArray, population: int) -> Rate:
    """Of rows in the order drawn. Stopping early leaves a random sample, but people skip the hard rows:
    those could go either way."""
    reached = int(np.flatnonzero(answered)[-1]) + 1
    skipped = int(((incomplete | ~answered) & ~wrong)[:reached].sum())
    checked, errors = int(answered.sum()), int(wrong.sum())
    low = error_interval(errors, reached, population)[0]
    high = error_interval(errors + skipped, reached, population)[1]
    return Rate(population, checked, errors, skipped, errors / checked, low, high)


def _question_finding(question: Question, rate: Rate, labels: IntArray, answers: IntArray) -> QuestionFinding:
    distances = question.distance(labels, answers)[answers != NO_LABEL]
    return QuestionFinding(
        **vars(rate),
        question=question.name,
        wrong_means=question.wrong_means,
        mean_distance=float(distances.mean()) if question.unit and len(distances) else None,
        unit=question.unit,
    )


def error_interval(wrong: int, checked: int, population: int) -> tuple[float, float]:
    """The exact 95% interval for sampling without replacement, which inverts the hypergeometric tails."""

    def at_most(found: int, errors: int) -> float:
        right, samples = population - errors, _log_choose(population, checked)
        # By Hoeffding's bound, counts further from the mean than this have a chance below 1e-21.
        mean, reach = checked * errors // population, 5 * isqrt(checked) + 6
        counts = range(max(0, checked - right, mean - reach), min(found, mean + reach) + 1)
        return sum(exp(_log_choose(errors, n) + _log_choose(right, checked - n) - samples) for n in counts)

    possible = range(wrong, population - (checked - wrong) + 1)
    low = bisect_left(possible, True, key=lambda errors: 1 - at_most(wrong - 1, errors) > _TAIL)
    high = bisect_left(possible, True, key=lambda errors: at_most(wrong, errors) <= _TAIL) - 1
    return possible[low] / population, possible[high] / population


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
