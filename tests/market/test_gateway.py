"""The daemon's gateway against the market, in process and over HTTP."""

import pytest

from tests.daemon.crowds import spec
from turkseq.jobfile.spec import Item
from turkseq.mturk.answers import read_reply
from turkseq.mturk.errors import AlreadyDone, Missing, NoFunds, Refused
from turkseq.mturk.gateway import Gateway
from turkseq.mturk.lists import NO_GRANT, Lists, ensure_qualification
from turkseq.mturk.question import render_question
from turkseq.policy.orders import ANYONE, EXCLUDED

QUESTION = render_question(spec(), Item("a", {"text": "AT&T ]]> \N{CAT}"}))


@pytest.fixture
def gateway(client, clock):
    return Gateway(client, "test", clock)


@pytest.fixture
def lists(gateway):
    return Lists(gateway, spec(), *(ensure_qualification(gateway, name, "-") for name in ("list", "rest")))


@pytest.fixture
def post(gateway, lists):
    def create(token="t", slots=1, audience=ANYONE):
        return gateway.create_hit(lists.type_for(audience), QUESTION, "note", slots, 3600, token)[0]

    return create


def answer(market, hit):
    worker = market.register()
    market.submit(worker, market.accept(worker, hit), {"label": ["dog"]})


def test_a_label_is_posted_collected_and_paid_once(gateway, market, post):
    hit = post()
    assert gateway.balance() == 99_88
    answer(market, hit)
    assert list(gateway.reviewable()) == [hit]
    (assignment,) = gateway.assignments(hit)
    assert read_reply(assignment.answer, spec()).labels == (1,)
    assert [gateway.approve(assignment.assignment_id) for _ in range(2)] == [True, True]
    assert market.charged() == 12
    gateway.set_parked(hit, True)
    assert not gateway.reviewable()


def test_a_repeated_token_buys_nothing_more(gateway, post):
    hit = post()
    assert post() == hit
    gateway.add_slots(hit, 2, "more")
    with pytest.raises(AlreadyDone):
        gateway.add_slots(hit, 2, "more")
    assert [remote.slots for remote in gateway.all_hits()] == [3]


def test_listings_are_paged(gateway, market, post):
    hit = post(slots=101)
    for _ in range(101):
        answer(market, hit)
    assert len(gateway.assignments(hit)) == 101


def test_refusals_are_told_apart(gateway, post):
    assert gateway.hit("3NOSUCHHIT") is None
    with pytest.raises(Missing):
        gateway.assignments("3NOSUCHHIT")
    with pytest.raises(NoFunds):
        post(slots=10_000)
    with pytest.raises(Refused):
        gateway.add_slots(post("small"), 9, "to ten")


def test_lists_decide_who_may_work(gateway, market, lists, post):
    worker = market.register()
    for_all, for_the_best = post("a"), post("b", audience=4)
    seen = [market.available(worker)]
    for level, held in ((5, NO_GRANT), (EXCLUDED, 5), (3, EXCLUDED)):
        lists.grant(worker, level, held)
        seen.append(market.available(worker))
    assert seen == [[for_all], [for_all, for_the_best], [], [for_all]]
    assert lists.grants() == {worker: 3}
    assert ensure_qualification(gateway, "list", "-") == lists.levels
