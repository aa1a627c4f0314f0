from decimal import Decimal

import numpy as np
import pytest

from benchmarks._crowds import at_overlap, simulated
from benchmarks._models import CLASSES, classifier, model, team
from turkseq.base.strategy import Strategy
from turkseq.inference import Votes, fit
from turkseq.inference.form_votes import FormVotes
from turkseq.inference.layer.scores import predict_scores
from turkseq.questions import Choice, Preference, Rating, Tags
from turkseq.questions.fitting import fit_form
from turkseq.replay.scoring import score


def on_first(votes, tasks, overlap=2):
    return at_overlap(votes.take(votes.task < tasks), overlap, 0)


def accuracy(votes, predictions, truth):
    return score(fit(votes, predictions=predictions).posterior, truth).accuracy


def test_with_no_vote_the_models_plurality_is_the_label_and_no_certainty():
    votes, truth, rng = team(200, 0)
    right, wrong = np.eye(CLASSES)[truth], model(truth, 0, rng, claims=1)
    posterior = fit(on_first(votes, 0), predictions={"a": right, "b": right, "c": wrong}).posterior
    assert posterior.argmax(axis=1).tolist() == truth.tolist()
    assert posterior.max() < 0.8


def test_a_bias_that_all_models_share_is_learned_from_a_few_votes():
    votes, truth, rng = team(1000, 0)
    shifted = np.array([0, 0, 1, 2, 3, 4])[truth]
    predictions = {name: model(shifted, 0.9, rng, claims=1) for name in "abcdef"}
    assert accuracy(on_first(votes, 0), predictions, truth) < 0.25
    assert accuracy(on_first(votes, 100, 1), predictions, truth) > 0.78  # two classes cannot be told apart


def test_copies_of_a_model_count_as_one_and_do_not_outvote_people():
    votes, truth, rng = team(600, 0)
    rows = model(truth, 0.7, rng, claims=1)
    one, six = (fit(votes, predictions=dict.fromkeys(names, rows)) for names in ("a", "abcdef"))
    assert six.predicted.prior == pytest.approx(one.predicted.prior, abs=0.1)
    assert score(six.posterior, truth).accuracy >= accuracy(votes, None, truth) - 0.002


@pytest.mark.parametrize("overlap", [1, 3])
@pytest.mark.parametrize(("classes", "right"), [(2, 1 / 2), (4, 1 / 4), (4, 0)])
def test_a_useless_or_hostile_model_does_no_harm(overlap, classes, right):
    votes, truth = simulated(tasks=1000, classes=classes, overlap=overlap, skew=0.3)
    rows = model(truth, right, np.random.default_rng(1), claims=0.99, classes=classes)
    assert accuracy(votes, {"bad": rows}, truth) >= accuracy(votes, None, truth) - 0.005


def test_a_prior_does_not_repeat_its_tasks_own_vote():
    rng = np.random.default_rng(0)
    label = rng.integers(CLASSES, size=120)
    votes = Votes(np.arange(120), np.zeros(120, dtype=np.int64), label, 120, 1, CLASSES)
    noise = {str(name): np.eye(CLASSES)[rng.integers(CLASSES, size=120)] for name in range(8)}
    prior = fit(votes, predictions=noise).predicted.prior
    assert prior[np.arange(120), label].mean() < 1 / CLASSES + 0.02


def test_a_dear_model_on_the_doubtful_tasks_does_not_spoil_the_cheap_ones_record():
    votes, truth, rng = team(1500, 0)
    cheap = classifier(truth, rng, sure_of=0.6)
    doubtful = cheap.max(axis=1) < 0.9
    dear = np.where(doubtful[:, None], model(truth, 0.95, rng, claims=1), np.nan)
    posterior = fit(on_first(votes, 400), predictions={"cheap": cheap, "dear": dear}).posterior
    for tasks in (doubtful, ~doubtful):
        unseen = score(posterior[400:][tasks[400:]], truth[400:][tasks[400:]])
        assert unseen.accuracy > 0.92
        assert unseen.calibration_error < 0.05


def test_known_answers_train_the_layer_too():
    votes, truth, _ = team(300, 0)
    known = np.where(np.arange(300) < 60, truth, -1)
    beliefs = fit(on_first(votes, 0), "default", known, {"a": np.eye(CLASSES)[(truth + 1) % CLASSES]})
    assert score(beliefs.posterior, truth).accuracy == 1


def test_parts_show_which_model_is_heeded():
    votes, truth, rng = team(400, 0)
    some = np.where(np.arange(400)[:, None] < 100, model(truth, 0.9, rng), np.nan)
    good, junk = model(truth, 0.9, rng), model(truth, 1 / CLASSES, rng, claims=0.9)
    parts = fit(votes, predictions={"good": good, "junk": junk, "some": some}).parts()
    agrees = good.argmax(axis=1) == truth
    assert parts["good"][agrees].mean() > 2 > 0 > parts["good"][~agrees].mean()
    assert np.abs(parts["junk"]).mean() < 0.4
    assert np.isnan(parts["some"]).tolist() == (np.arange(400) >= 100).tolist()


def test_a_tasks_place_in_a_sorted_file_is_no_evidence():
    truth, rng = np.repeat([0, 1], 200), np.random.default_rng(0)
    votes = Votes(np.arange(0, 400, 2), np.zeros(200, dtype=np.int64), truth[::2], 400, 1, 2)
    noise = model(truth, 0.5, rng, claims=0.99, classes=2)
    assert fit(votes, Strategy(), None, {"noise": noise}).posterior[1::2].max() < 0.7


def test_many_classes_and_models_are_fitted():
    votes, truth = simulated(tasks=300, classes=60, overlap=2, spammers=0)
    rng = np.random.default_rng(0)
    predictions = {name: model(truth, 0.8, rng, claims=1, classes=60) for name in "abc"}
    assert accuracy(on_first(votes, 100), predictions, truth) > 0.9


def test_scores_on_a_scale_lose_their_bias_and_say_how_far_they_miss():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 10, 1000)
    predictions = {"harsh": truth / 2 + rng.normal(0, 0.5, 1000), "junk": rng.uniform(0, 10, 1000)}
    predictions = {name: column[:, None] for name, column in predictions.items()}
    variance = np.where(np.arange(1000) < 200, 1.0, np.inf)
    predicted = predict_scores(predictions, truth + rng.normal(size=1000), variance, 10)
    miss = np.sqrt(np.mean((predicted.mean - truth) ** 2))
    assert miss < 1.1
    assert 0.9 * miss < np.sqrt(predicted.variance.mean()) < 1.5 * miss
    assert predicted.parts["junk"].std() < predicted.parts["harsh"].std() / 5


@pytest.mark.parametrize(
    ("question", "n_labels"),
    [
        (Choice(name="q", ask="?", classes=tuple("abcd")), 4),
        (Preference(name="q", ask="?", between=("a", "b")), 3),
        (Tags(name="q", ask="?", tags=("a", "b")), 4),
        (Rating(name="q", ask="?", scale=(Decimal(1), Decimal(5))), 5),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_no_model_overrules_a_person_who_labels_alone(question, n_labels):
    rng = np.random.default_rng(0)
    given = rng.integers(n_labels, size=400)
    said = np.where(rng.random(400) < 0.92, given, rng.integers(n_labels, size=400))
    votes = FormVotes(np.arange(300), np.zeros(300, int), given[:300, None], 400, 1)
    beliefs = fit_form([question], "default", votes, predictions=[{"m": question.as_prediction(said)}])
    assert question.best(beliefs.results[0]).tolist() == [*given[:300], *said[300:]]
