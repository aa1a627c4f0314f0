"""The audit is worth something only if it can fail. Each bug here must be caught, for the right reason."""

import random
from dataclasses import replace

import pytest

from tests.simulation.models import a_dear_model_that_times_out
from tests.simulation.plot import draw_plot
from tests.simulation.simulation import Simulation
from turkseq.daemon import collect, intents
from turkseq.daemon.context import Context
from turkseq.jobfile.spec import JobSpec
from turkseq.llm.prompt import Prompt
from turkseq.market.side_channel import MarketSideChannel
from turkseq.mturk.fees import Fees
from turkseq.mturk.gateway import Gateway
from turkseq.store.jobs import Job


def a_new_token_for_each_try(patch):
    create = Gateway.create_hit
    patch(Gateway, "create_hit", lambda *given: create(*given[:-1], str(random.random())))


def a_budget_one_label_too_large(patch):
    left = Job.labels_left
    patch(Job, "labels_left", lambda job, cost: None if left(job, cost) is None else left(job, cost) + 1)


def no_fee_reserved(patch):
    patch(Context, "slot_cost", lambda _, job: job.spec.reward)


def fees_rounded_up_by_ledger_and_market_alike(patch):
    patch(Fees, "charged", lambda fees, amount, **_: fees.reserved(amount))


def approvals_never_sent(patch):
    patch(Gateway, "approve", lambda *_: True)


def answers_filed_under_the_wrong_class(patch):
    read = collect.read_reply

    def misread(*given):
        reply = read(*given)
        return reply._replace(labels=reply.labels and (0, *reply.labels[1:]))

    patch(collect, "read_reply", misread)


def a_restored_copy_buys_at_once(patch):
    patch(intents, "is_behind", lambda _: False)
    patch("turkseq.daemon.adopt.Adoption.catch_up", lambda _: True)


def intents_never_followed_up(patch):
    patch("turkseq.daemon.cycle.recover", lambda *_: None)


def fees_that_follow_the_shell(patch):
    patch("turkseq.daemon.context.with_binding", lambda _, settings: settings)


def first_answers_left_to_the_sweep(patch):
    patch(MarketSideChannel, "answered_after", lambda *_: {})


def corrections_ignored(patch):
    patch(collect, "correct_answer", lambda *_: None)


def a_quiz_that_everyone_passes(patch):
    patch(JobSpec, "quiz_needed", 0)


BUGS = {
    fees_that_follow_the_shell: "unreserved|wrong fee|over budget",
    corrections_ignored: "misfiled answer",
    a_quiz_that_everyone_passes: "failed the quiz",
    a_new_token_for_each_try: "unreserved|over budget|bought twice",
    a_budget_one_label_too_large: "over budget",
    no_fee_reserved: "unreserved|over budget",
    fees_rounded_up_by_ledger_and_market_alike: "other fees",
    approvals_never_sent: "unpaid work",
    answers_filed_under_the_wrong_class: "misfiled answer",
    a_restored_copy_buys_at_once: "over budget|not ended",
    intents_never_followed_up: "not ended",
}


@pytest.mark.parametrize("plant", BUGS, ids=lambda plant: plant.__name__)
def test_the_audit_catches(plant, monkeypatch):
    plant(monkeypatch.setattr)
    with pytest.raises(AssertionError, match=BUGS[plant]):
        [Simulation.of(seed).play() for seed in range(100)]


def test_the_audit_catches_late_answers_on_the_local_market(monkeypatch):
    first_answers_left_to_the_sweep(monkeypatch.setattr)
    local = (replace(plot, events=()) for plot in map(draw_plot, range(200)) if plot.side_channel)
    with pytest.raises(AssertionError, match="late answer"):
        [Simulation(plot).play() for plot in local]


def too_little_reserved_for_a_call(patch):
    patch(Prompt, "most_cost", lambda *_: 1)


def lost_calls_made_again(patch):
    patch("turkseq.daemon.model_calls.may_repeat", lambda *_: True)


def calls_that_ignore_the_budget(patch):
    patch("turkseq.daemon.model_calls.millionths_left", lambda *_: 10**9)


MODEL_BUGS = {
    too_little_reserved_for_a_call: "unreserved|over budget|charged more",
    lost_calls_made_again: "bought twice",
    calls_that_ignore_the_budget: "over budget",
}


@pytest.mark.parametrize("plant", MODEL_BUGS, ids=lambda plant: plant.__name__)
def test_the_audit_of_models_catches(plant, monkeypatch):
    plant(monkeypatch.setattr)
    with pytest.raises(AssertionError, match=MODEL_BUGS[plant]):
        [a_dear_model_that_times_out(budget).play() for budget in (0, 18)]
