import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks._crowds import at_overlap, simulated
from turkseq.base.errors import InputError
from turkseq.base.strategy import MODELS, Strategy
from turkseq.inference import Votes, fit, too_large
from turkseq.replay.demo import answers_of
from turkseq.replay.scoring import score

BAYESIAN = [model for model in MODELS if model != "majority"]


@st.composite
def small_crowds(draw):
    tasks, workers, classes = draw(st.integers(1, 8)), draw(st.integers(1, 5)), draw(st.integers(2, 4))
    cells = np.array(
        draw(st.lists(st.integers(-1, classes - 1), min_size=tasks * workers, max_size=tasks * workers))
    )
    return Votes(*np.divmod(np.arange(len(cells)), workers), cells, tasks, workers, classes).take(cells >= 0)


def renamed(votes, seed):
    rng = np.random.default_rng(seed)
    tasks, workers, classes = map(rng.permutation, (votes.n_tasks, votes.n_workers, votes.n_classes))
    other = replace(votes, task=tasks[votes.task], worker=workers[votes.worker], label=classes[votes.label])
    return other.take(rng.permutation(len(votes))), np.ix_(tasks, classes)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=20)
@given(votes=small_crowds(), seed=st.integers(0, 99))
def test_order_and_names_change_nothing(model, votes, seed):
    beliefs = fit(votes, model)
    assert beliefs.posterior.sum(axis=1) == pytest.approx(1)
    matrices = beliefs.confusion.matrices(np.arange(votes.n_workers + 1))
    assert matrices.sum(axis=2) == pytest.approx(1)
    assert np.einsum("wkk,k->w", matrices, beliefs.prevalence)[:-1] == pytest.approx(beliefs.accuracy)
    other, back = renamed(votes, seed)
    assert fit(other, model).posterior[back] == pytest.approx(beliefs.posterior, abs=1e-5)


def test_order_and_names_change_nothing_when_subtypes_have_a_say():
    votes, _ = simulated(colluders=3, spammers=0)
    beliefs = fit(votes)
    assert beliefs.state.subtype_weight > 0.5
    other, back = renamed(votes, 0)
    assert fit(other).posterior[back] == pytest.approx(beliefs.posterior, abs=1e-6)


@pytest.mark.parametrize("model", BAYESIAN)
def test_weighing_workers_beats_counting_votes(model):
    votes, truth = simulated(spammers=0.5, classes=3)
    counted = score(fit(votes, "majority").posterior, truth).accuracy
    assert score(fit(votes, model).posterior, truth).accuracy > counted + 0.04


@pytest.mark.parametrize("model", MODELS)
def test_known_answers_are_kept_whatever_the_votes_say(model):
    votes, truth = simulated(tasks=60, classes=3, spammers=0, skill=(50, 1))
    known = np.where(np.arange(60) < 5, (truth + 1) % 3, -1)
    assert fit(votes, model, known).posterior[np.arange(5), known[:5]] == pytest.approx(1)


@pytest.mark.parametrize("model", BAYESIAN)
def test_a_prior_breaks_a_tie(model):
    votes = Votes(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), np.array([0, 1, 1, 0]), 2, 2, 2)
    priors = np.array([[0.1, 0.9], [0.1, 0.9]])
    assert fit(votes, model, predictions={"m": priors}).posterior.argmax(axis=1).tolist() == [1, 1]
    assert fit(votes, model, predictions={"m": 1 - priors}).posterior.argmax(axis=1).tolist() == [0, 0]


@pytest.mark.parametrize("model", ["default", "one-coin", "dawid-skene"])
def test_a_record_from_earlier_jobs_breaks_a_tie(model):
    votes = Votes(np.array([0, 0]), np.array([0, 1]), np.array([0, 1]), 1, 2, 2)
    for skill, winner in (([0.9, 0.2], 0), ([0.2, 0.9], 1)):
        assert fit(votes, model, records=(np.array(skill), np.array([50, 50]))).posterior.argmax() == winner


def test_a_good_classifier_helps_and_a_useless_one_does_no_harm():
    votes, truth = simulated(classes=3, overlap=2)
    rng = np.random.default_rng(1)
    noise = rng.integers(3, size=600)
    good = np.where(rng.random(600) < 0.85, truth, noise)
    alone, helped, misled = (
        score(fit(votes, predictions=predictions).posterior, truth)
        for predictions in (None, {"m": np.eye(3)[good]}, {"m": np.eye(3)[noise]})
    )
    assert helped.accuracy > max(alone.accuracy + 0.1, np.mean(good == truth))
    assert misled.accuracy > alone.accuracy - 0.025


@pytest.mark.parametrize("model", ["default", "one-coin"])
def test_tasks_and_workers_with_no_votes_change_next_to_nothing(model):
    votes, _ = simulated(classes=3, overlap=4)
    sparse = replace(votes, task=2 * votes.task, worker=2 * votes.worker, n_tasks=1200, n_workers=80)
    assert fit(sparse, model).posterior[::2] == pytest.approx(fit(votes, model).posterior, abs=0.03)


def test_lone_votes_do_not_make_a_worker_look_good():
    label = np.random.default_rng(0).integers(2, size=500)
    beliefs = fit(Votes(np.arange(500), np.zeros(500, dtype=np.int64), label, 500, 1, 2))
    assert beliefs.checked[0] == 0
    assert beliefs.accuracy[0] < 0.88
    assert beliefs.posterior.max() < 0.88


@pytest.mark.parametrize("model", MODELS)
def test_lone_votes_are_taken_at_their_word(model):
    votes, _ = simulated(classes=5, overlap=1, skew=1)
    assert np.mean(fit(votes, model).posterior.argmax(axis=1) == votes.label) == 1


def test_known_answers_reveal_errors_that_the_whole_crowd_shares():
    votes, truth = simulated(tasks=1000, spammers=0, skill=(20, 1))
    truth = truth ^ (np.random.default_rng(1).random(1000) < 0.25)
    known = np.where(np.arange(1000) < 100, truth, -1)
    rest = np.where(known < 0, truth, -1)
    assert score(fit(votes).posterior, rest).calibration_error > 0.2
    assert score(fit(votes, known=known).posterior, rest).calibration_error < 0.08


@pytest.mark.parametrize("traits", [{}, {"classes": 10, "skew": 0.3}, {"skew": 2.7, "skill": (8, 2)}])
@pytest.mark.parametrize("overlap", [3, 10])
def test_confidence_is_not_too_high_and_ranks_the_tasks(traits, overlap):
    votes, truth = simulated(tasks=1500, **traits)
    posterior = fit(at_overlap(votes, overlap, 0)).posterior
    confidence, wrong = posterior.max(axis=1), posterior.argmax(axis=1) != truth
    assert confidence.mean() < 1 - wrong.mean() + 0.04
    assert score(posterior, truth).calibration_error < 0.15  # these crowds share less than recorded ones do
    assert wrong[confidence < np.median(confidence)].sum() > 0.75 * wrong.sum()


@pytest.mark.parametrize(
    ("team", "classes", "within"), [([0.95, 0.92, 0.9], 6, 0.03), ([0.97] * 3, 4, 0.03), ([0.9] * 3, 2, 0.05)]
)
def test_careful_colleagues_get_a_confidence_close_to_their_accuracy(team, classes, within):
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=2000)
    posterior = fit(answers_of(np.array(team), truth, classes, rng)).posterior
    assert posterior.max(axis=1).mean() == pytest.approx(score(posterior, truth).accuracy, abs=within)


def test_wrong_votes_that_name_the_same_class_raise_the_floor():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=1500)
    scattered = answers_of(np.full(5, 0.75), truth, 6, rng)
    lure = (truth + rng.integers(1, 6, len(truth))) % 6
    right = scattered.label == truth[scattered.task]
    alike = replace(scattered, label=np.where(right, scattered.label, lure[scattered.task]))
    assert fit(alike).floor.shared > 2 * fit(scattered).floor.shared


@pytest.mark.parametrize("classes", [2, 4])
def test_busy_workers_who_always_give_one_answer_count_for_nothing(classes):
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=1000)
    votes = at_overlap(answers_of(np.full(30, 0.72), truth, classes, rng), 3, 0)
    task = np.concatenate([votes.task, np.arange(1000), np.arange(1000)])
    worker = np.concatenate([votes.worker, np.repeat([30, 31], 1000)])
    spammed = fit(Votes(task, worker, np.pad(votes.label, (0, 2000)), 1000, 32, classes))
    assert score(spammed.posterior, truth).accuracy > score(fit(votes).posterior, truth).accuracy - 0.015
    assert spammed.skill[30:].max() < 0.05


def test_a_worker_who_turns_bad_loses_weight_only_from_then_on():
    votes, _ = simulated(workers=6, overlap=4, classes=3, spammers=0, skill=(30, 3), drifters=1)
    beliefs = fit(votes, Strategy())
    assert np.flatnonzero(beliefs.state.turns).tolist() == [0]
    assert beliefs.state.turns[0] == pytest.approx(len(votes) / 2, abs=80)
    assert beliefs.accuracy[0] < 0.45 < 0.55 < fit(votes).accuracy[0]


@pytest.mark.parametrize("model", ["one-coin", "dawid-skene"])
def test_old_evidence_fades(model):
    votes, _ = simulated(workers=6, overlap=4, classes=3, spammers=0, skill=(30, 3), drifters=1)
    kept, faded = (fit(votes, Strategy(model=model, half_life=life)).accuracy for life in (None, 40))
    assert faded[0] < 0.45 < 0.55 < kept[0]
    assert faded[1:].min() > 0.75


def test_a_table_too_large_to_hold_is_refused():
    none = np.zeros(0, dtype=np.int64)
    with pytest.raises(InputError, match="900 classes are too many for 100,000 tasks"):
        fit(Votes(none, none, none, 100_000, 10, 900))
    assert "for 600,000 votes" in too_large(100_000, 50_000, 100, 600_000)
    assert too_large(100_000, 50, 100, 600_000) is None


@pytest.mark.parametrize("model", MODELS)
def test_memory_follows_the_votes_and_not_the_classes_squared(model):
    rng = np.random.default_rng(0)
    task = np.repeat(np.arange(500), 3)
    votes = Votes(task, rng.permutation(1500), rng.integers(100, size=500)[task], 500, 1500, 100)
    fit(votes.take(slice(3)), model)  # imports are not the fit's memory
    tracemalloc.start()
    fit(votes, model)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1500 * 100 * 100 * 8 / 2
