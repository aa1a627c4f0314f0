"""What holds for every kind of question, and for several together."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks._forms import CHOICE, FORMS, PERCENT, PREFERENCE, STARS, TAGS, simulated_form
from turkseq.base.strategy import Strategy
from turkseq.inference.form_votes import FormVotes
from turkseq.questions import NO_LABEL, Text
from turkseq.questions.fitting import fit_form
from turkseq.questions.form import unsuited
from turkseq.questions.outcome import best_labels, complete
from turkseq.replay.direct import replay_directly

pytestmark = pytest.mark.filterwarnings("error")
every_kind = pytest.mark.parametrize(
    "question", [TAGS, STARS, PERCENT, PREFERENCE], ids=lambda each: each.name
)
CROWD = [0.95, 0.9, 0.85, 0.8, 0] * 2
WHY = Text(name="why", ask="?")


def error(question, beliefs, truth):
    return question.distance(question.best(beliefs.results[0]), truth[:, 0].round().astype(int)).mean()


@every_kind
def test_with_no_votes_there_is_no_result_and_something_to_gain(question):
    nobody = FormVotes(*np.zeros((2, 0), int), np.zeros((0, 1), int), 3, 0)
    beliefs = fit_form([question], Strategy(), nobody)
    assert question.best(beliefs.results[0]).tolist() == [NO_LABEL] * 3
    assert np.isnan(question.confidence(beliefs.results[0])).all()
    assert question.columns(beliefs.results[0], np.zeros(3, int))["label"].to_pylist() == [None] * 3
    assert (beliefs.gain(slice(None), beliefs.profiles(np.array([-1]))) > 0.01).all()


@every_kind
def test_a_lone_worker_is_taken_at_their_word(question):
    votes, _ = simulated_form([question], [0.9], overlap=1)
    beliefs = fit_form([question], Strategy(), votes)
    assert not question.distance(question.best(beliefs.results[0]), votes.labels[:, 0]).any()
    assert not beliefs.checked.any()


@every_kind
@pytest.mark.parametrize("label", [0, 1])
def test_workers_who_always_give_one_answer_get_it_back(question, label):
    votes, _ = simulated_form([question], [1, 1, 1])
    votes.labels[:] = label
    beliefs = fit_form([question], Strategy(), votes)
    assert (question.best(beliefs.results[0]) == label).all()
    assert np.isfinite([beliefs.skill, beliefs.accuracy]).all()


@every_kind
def test_guessers_are_found_and_confidence_is_about_true(question):
    votes, _ = simulated_form([question], CROWD)
    experts, _ = simulated_form([question], np.ones_like(CROWD))  # on the same items
    beliefs = fit_form([question], "default", votes)
    guessing = np.array(CROWD) == 0
    assert beliefs.skill[guessing].max() < 0.25 < 0.6 < beliefs.skill[~guessing].min()
    assert beliefs.accuracy[guessing].max() < beliefs.accuracy[~guessing].min()
    right = question.are_right(question.best(beliefs.results[0]), experts.labels[::3, 0]).mean()
    assert right > 0.85
    assert right - 0.12 < question.chance_right(beliefs.results[0]).mean() < right + 0.03


@every_kind
def test_a_known_answer_stands_against_any_votes(question):
    votes, _ = simulated_form([question], CROWD)
    known = np.full((votes.n_tasks, 1), NO_LABEL)
    known[:3, 0] = 2, 1, 0
    beliefs = fit_form([question], Strategy(), votes.take(slice(3, None)), known)
    beliefs.absorb(votes.take(slice(3)))
    assert question.best(beliefs.results[0][:3]).tolist() == [2, 1, 0]
    assert beliefs.confidence[:3] == pytest.approx(1)
    assert beliefs.gain(np.arange(3), beliefs.profiles(np.arange(2))) == pytest.approx(0, abs=1e-9)


@every_kind
def test_absorbing_and_resuming_come_near_a_fresh_fit(question):
    votes, _ = simulated_form([question], CROWD)
    fresh = fit_form([question], Strategy(), votes).posteriors[0][-20:]
    beliefs = fit_form([question], Strategy(), votes.take(slice(-60)))
    before = np.abs(beliefs.posteriors[0][-20:] - fresh).mean()
    resumed = fit_form([question], Strategy(), votes, start=beliefs)
    beliefs.absorb(votes.take(slice(-60, None)))
    for each in (beliefs, resumed):
        assert np.abs(each.posteriors[0][-20:] - fresh).mean() < before / 10


@every_kind
def test_a_good_model_helps_and_a_useless_one_does_no_harm(question):
    votes, truth = simulated_form([question], CROWD, overlap=2)
    rng, right = np.random.default_rng(0), truth[:, 0].round().astype(int)
    good, useless = (
        np.where(rng.random(len(right)) < 0.95, right, rng.permutation(right)),
        rng.permutation(right),
    )
    alone = error(question, fit_form([question], "default", votes), truth)
    helped, hindered = (
        fit_form([question], "default", votes, predictions=[{"m": question.as_prediction(labels)}])
        for labels in (good, useless)
    )
    assert error(question, helped, truth) < 0.8 * alone
    assert error(question, hindered, truth) < 1.15 * alone
    assert (
        np.abs(helped.estimates[0].parts()["m"]).mean()
        > 2 * np.abs(hindered.estimates[0].parts()["m"]).mean()
    )
    assert helped.estimates[0].doubts


@pytest.mark.parametrize("question", [TAGS, PREFERENCE], ids=lambda each: each.name)
def test_buying_in_turn_beats_a_fixed_overlap_and_ends_by_itself(question):
    votes, truth = simulated_form([question], CROWD, overlap=9)
    offered = votes.on(0, len(question.options))
    bought = offered.take(replay_directly(offered, Strategy(), None, question=question))
    assert len(bought) < 3 * votes.n_tasks
    three = fit_form([question], "default", votes.take(np.arange(len(votes)) % 9 < 3))
    assert error(question, fit_form([question], Strategy(), FormVotes.of(bought)), truth) < error(
        question, three, truth
    )


@every_kind
def test_a_record_on_one_question_informs_another(question):
    """Nothing checks the second question, whose items each have one answer."""
    votes, _ = simulated_form([CHOICE, question], CROWD)
    votes.labels[np.arange(len(votes)) % 3 > 0, 1] = NO_LABEL
    for order in ([0, 1], [1, 0]):
        reordered = FormVotes(
            votes.task, votes.worker, votes.labels[:, order], votes.n_tasks, votes.n_workers
        )
        beliefs = fit_form([[CHOICE, question][at] for at in order], "default", reordered)
        skill = beliefs.estimates[order.index(1)].skill
        assert skill[4] < skill[0] - 0.15


def test_a_dependent_question_counts_only_where_it_applies():
    questions = [CHOICE, WHY, replace(STARS, when={"topic": ("a",)})]
    votes, _ = simulated_form([questions[0], questions[2]], [0.9] * 5)
    votes = FormVotes(votes.task, votes.worker, np.insert(votes.labels, 1, NO_LABEL, axis=1), 400, 5)
    beliefs = fit_form(questions, Strategy(), votes)
    topic, why, stars = best_labels(questions, beliefs.results).T
    assert ((stars != NO_LABEL) == (topic == 0)).all()
    assert (why == NO_LABEL).all()
    assert ((topic != 0) & (beliefs.n_votes[:, 2] > 0)).any()

    profiles, every = beliefs.profiles(np.array([0])), slice(None)
    own = {
        at: each.gain(every, beliefs.n_votes[:, at], profiles[at])[:, 0]
        for at, each in beliefs.estimates.items()
    }
    assert beliefs.gain(every, profiles)[:, 0] == pytest.approx(own[0] + beliefs.posteriors[0][:, 0] * own[2])
    known = np.array([[0, -1, 3], [0, -1, -1], [1, -1, -1], [-1, -1, 3]])
    assert complete(questions, known).tolist() == [True, False, True, False]


@every_kind
@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6))
def test_any_small_job_gives_numbers(question, seed):
    rng = np.random.default_rng(seed)
    tasks, workers, top = rng.integers(1, 12), rng.integers(1, 6), rng.choice([1, 2, len(question.options)])
    task, worker = np.nonzero(rng.random((tasks, workers)) < rng.random())
    votes = FormVotes(task, worker, rng.integers(top, size=(len(task), 1)), tasks, workers)
    known, said = np.where(
        rng.random((2, tasks)) < rng.random((2, 1)) ** 3, rng.integers(top, size=(2, tasks)), NO_LABEL
    )
    records = rng.random(workers), rng.integers(100, size=workers)
    given = known[:, None], [{"m": question.as_prediction(said)}], records
    start = fit_form([question], Strategy(), votes.take(slice(len(votes) // 2)), *given)
    for beliefs in (start, fit_form([question], Strategy(half_life=5), votes, *given, start)):
        gain = beliefs.gain(slice(None), beliefs.profiles(np.arange(-1, workers + 1)))
        assert np.isfinite(beliefs.posteriors[0]).all()
        assert np.isfinite([beliefs.skill, beliefs.skill_error]).all()
        for share in (gain / len(question.options), beliefs.confidence, beliefs.accuracy):
            assert ((share >= 0) & (share <= 1)).all()


def test_the_papers_policies_and_models_say_what_they_cannot_serve():
    assert unsuited(Strategy(policy="lindley"), [CHOICE, WHY]) is None
    assert unsuited(Strategy(policy="fixed"), FORMS["four questions"]) is None
    assert "one question of kind choice" in unsuited(Strategy(policy="okg"), [CHOICE, CHOICE])
    assert "of kind rating" in unsuited(Strategy(model="one-coin"), [TAGS, STARS])
