"""Any number of tags for a task. All are fitted at once, with how many of them a task tends to have."""

from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Self

import numpy as np

from turkseq.base.errors import InputError
from turkseq.inference import fit, too_large
from turkseq.inference.estimate import Estimate, Given
from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.gain import design_effect, error_gain, presumed_shared
from turkseq.inference.layer.classes import Predicted
from turkseq.inference.numerics import settled, sum_by
from turkseq.inference.predictions import Doubt
from turkseq.inference.tag_sets import SetPrior, logit
from turkseq.inference.taggers import Marks, Rates, unpacked
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

_MOST_ITERATIONS, _WARM_ITERATIONS, _TOLERANCE = 15, 2, 1e-3
_SETTLED = 1e-4  # a tag in less doubt adds nothing to the gain
_DECIMALS = 12  # of a posterior, so that rounding errors break no tie


@dataclass
class TagBeliefs(Estimate):
    """The posterior is the probability of each tag. A profile is a 2 by 2 confusion matrix for each tag."""

    rates: Rates
    checked: FloatArray
    prior: SetPrior
    shared: float  # how far workers err together, from 0 to 1
    lift: FloatArray  # (tasks, tags): what models and known answers add to the log odds
    heard: FloatArray  # the same: what the votes would add, were they independent
    n_votes: IntArray
    predicted: list[Predicted]  # for each tag, if there are models
    posterior: FloatArray = field(init=False)

    def __post_init__(self) -> None:
        self.prevalence, self.posterior = self.prior.alone.tags[0], self._posterior(slice(None))

    @property
    def n_outcomes(self) -> int:
        return 2

    @property
    def doubts(self) -> list[Doubt]:
        return [tag.doubt for tag in self.predicted]

    def parts(self) -> dict[str, FloatArray]:
        each = [tag.parts((self.posterior[:, at] > 0.5).astype(int)) for at, tag in enumerate(self.predicted)]
        return {name: np.sum([parts[name] for parts in each], axis=0) for name in (each[0] if each else ())}

    def skill_of(self, workers: IntArray) -> FloatArray:
        return self.rates.take(workers).skill(self.prevalence)

    def accuracy_of(self, workers: IntArray) -> FloatArray:
        """On a tag that is as likely there as not."""
        return (1 + self.skill_of(workers)) / 2

    def profiles(self, workers: IntArray) -> FloatArray:
        missing, adding = self.rates.take(workers)
        return np.array([[1 - adding, adding], [missing, 1 - missing]]).transpose(2, 3, 0, 1)

    def gain(self, tasks: IntArray | slice, n_votes: IntArray, profiles: FloatArray) -> FloatArray:
        """Each wrong tag counts as a wrong class does."""
        gain = np.zeros((len(n_votes), len(profiles)))
        for tag, chance in enumerate(self.posterior[tasks].T):
            rows = np.flatnonzero(chance * (1 - chance) > _SETTLED)
            gain[rows] += error_gain(np.column_stack([1 - chance[rows], chance[rows]]), profiles[:, tag])
        _, added = design_effect(n_votes, self.shared)
        return np.asarray(gain * added)

    def absorb(self, votes: Votes) -> None:
        tasks, which = np.unique(votes.task, return_inverse=True)
        said = self.rates.take(votes.worker).log_odds(unpacked(votes.label, votes.n_classes))
        self.heard[tasks] += sum_by(which, said, len(tasks))
        self.n_votes[tasks] += np.bincount(which)
        self.posterior[tasks] = self._posterior(tasks)

    def of_tasks(self, tasks: IntArray) -> Self:
        by_task = self.lift[tasks], self.heard[tasks], self.n_votes[tasks]
        return type(self)(self.rates, self.checked, self.prior, self.shared, *by_task, [])

    def draw_truth(self, rng: np.random.Generator) -> FloatArray:
        return self.prior.drawn(self.lift + self.heard, rng).astype(np.float64)

    def draw_labels(self, truth: FloatArray, workers: IntArray, rng: np.random.Generator) -> IntArray:
        missing, adding = self.rates.take(workers)
        marks = rng.random(truth.shape) < np.where(truth, 1 - missing, adding)
        return np.asarray(marks @ (1 << np.arange(truth.shape[1])))

    def _posterior(self, tasks: IntArray | slice) -> FloatArray:
        overcount, _ = design_effect(self.n_votes[tasks], self.shared)
        return self.prior.given(self.lift[tasks] + self.heard[tasks] / overcount).tags.round(_DECIMALS)


def fit_tags(given: Given, at_least_one: bool) -> TagBeliefs:
    votes, start = given.votes, given.start if isinstance(given.start, TagBeliefs) else None
    if problem := too_large(votes.n_tasks, votes.n_workers, votes.n_classes):
        raise InputError(problem)
    if given.model_name != "default":
        return _fit_one_by_one(given, at_least_one)
    predicted = _predicted(given, start)
    evidence = given.evidence(predicted[0] if predicted else None)
    marks, (posterior, lift) = Marks(evidence), _before_votes(given, predicted)
    voted = (evidence.per_task > 0) & (given.known == UNKNOWN)
    posterior[voted] = marks.shares[voted]
    informed = (evidence.heard | evidence.has_prior).astype(np.float64)
    usual = (informed @ posterior + 0.5) / (informed.sum() + 1)

    prior = SetPrior.independent(usual, at_least_one)
    presumed, most = prior.alone, _MOST_ITERATIONS
    rates = marks.rates(posterior, evidence.corroborated, usual)  # a lone vote agrees with itself
    if start and start.checked.any():
        prior, rates, most = start.prior, start.rates.take(np.arange(votes.n_workers + 1)), _WARM_ITERATIONS
    for _ in range(most if evidence.checked.any() else 0):  # unchecked workers are taken at their word
        sets, total = prior.given(lift + marks.heard(rates)), informed.sum() + PRIOR_STRENGTH
        tags = (informed @ sets.tags + PRIOR_STRENGTH * presumed.tags[0]) / total
        sizes = (informed @ sets.sizes + PRIOR_STRENGTH * presumed.sizes[0]) / total
        prior, rates = prior.moved_toward(tags, sizes), marks.rates(sets.tags, evidence.heard, usual)
        posterior, previous = sets.tags, posterior
        if settled(previous, posterior, _TOLERANCE):
            break

    shared = presumed_shared(1 - rates.skill(usual)[:-1], evidence.checked)
    heard = marks.heard(rates)
    return TagBeliefs(rates, evidence.checked, prior, shared, lift, heard, votes.per_task(), predicted)


def _before_votes(given: Given, predicted: list[Predicted]) -> tuple[FloatArray, FloatArray]:
    """From models and known answers: each tag's chance (0 where they are silent), and its lift."""
    chances, lift = np.zeros((2, given.votes.n_tasks, given.votes.n_classes))
    if predicted:
        said = np.column_stack([tag.prior[:, 1] for tag in predicted])
        chances, lift = np.nan_to_num(said), np.nan_to_num(logit(said) - logit(np.nanmean(said, axis=0)))
    known = given.known != UNKNOWN
    chances[known] = unpacked(given.known[known], given.votes.n_classes)
    lift[known] = np.where(chances[known], np.inf, -np.inf)
    return chances, lift


def _each_tag(given: Given) -> list[Given]:
    """As a choice between no and yes."""
    n_tags, is_known = given.votes.n_classes, given.known != UNKNOWN
    marks, known = unpacked(given.votes.label, n_tags), unpacked(given.known, n_tags)
    return [
        replace(
            given,
            votes=replace(given.votes, label=marks[:, tag].astype(np.int64), n_classes=2),
            known=np.where(is_known, known[:, tag], UNKNOWN),
            predictions={
                name: np.column_stack([1 - rows[:, tag], rows[:, tag]])
                for name, rows in given.predictions.items()
            },
        )
        for tag in range(n_tags)
    ]


def _predicted(given: Given, start: TagBeliefs | None) -> list[Predicted]:
    if not given.predictions:
        return []
    pairs = zip_longest(_each_tag(given), start.predicted if start else [])
    return [predicted for tag, earlier in pairs if (predicted := tag.predicted(earlier))]


def _fit_one_by_one(given: Given, at_least_one: bool) -> TagBeliefs:
    """By one of the published models, which know only classes."""
    each = [fit(tag.votes, tag.model, tag.known, tag.predictions, tag.records) for tag in _each_tag(given)]
    everyone = np.arange(given.votes.n_workers + 1)
    confusions = np.stack([tag.profiles(everyone) for tag in each], axis=1)
    prior = SetPrior.independent(np.array([tag.prevalence[1] for tag in each]), at_least_one)
    heard = logit(np.column_stack([tag.posterior[:, 1] for tag in each])) - prior.log_odds
    rates, predicted = (
        Rates(confusions[..., 1, 0], confusions[..., 0, 1]),
        [tag.predicted for tag in each if tag.predicted],
    )
    return TagBeliefs(
        rates, each[0].checked, prior, 0, np.zeros_like(heard), heard, given.votes.per_task(), predicted
    )
