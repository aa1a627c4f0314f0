import pytest

from tests.market.helpers import (
    TYPE,
    answer,
    client_for,
    counters,
    external_question,
    html_question,
    post,
    refused,
)
from turkseq.base.clock import DAY
from turkseq.market.hook import attach
from turkseq.market.market import Market


def balance(client):
    return client.get_account_balance()["AvailableBalance"]


def test_a_hit_goes_from_creation_to_deletion(client, market):
    hit = post(client, MaxAssignments=2, RequesterAnnotation="mine")
    assert len(hit) == 30
    assert counters(client, hit) == ("Assignable", 2, 0, 0)
    first = answer(market, hit)
    assert counters(client, hit) == ("Assignable", 1, 0, 0)  # submitted work is in no counter
    worker = market.register()
    second = market.accept(worker, hit)
    assert counters(client, hit) == ("Unassignable", 0, 1, 0)
    assert "Reviewable,Approved,Rejected" in refused(client.get_assignment, AssignmentId=second)
    market.submit(worker, second, {"label": ["dog"]})
    assert [h["RequesterAnnotation"] for h in client.list_reviewable_hits()["HITs"]] == ["mine"]
    assert "in the state 'Reviewable'" in refused(client.delete_hit, HITId=hit)

    assert client.approve_assignment(AssignmentId=first).keys() == {"ResponseMetadata"}
    client.reject_assignment(AssignmentId=second, RequesterFeedback="Wrong")
    assert "status of: Submitted" in refused(client.approve_assignment, AssignmentId=first)
    assert counters(client, hit) == ("Reviewable", 0, 0, 2)
    rejected = client.list_assignments_for_hit(HITId=hit, AssignmentStatuses=["Rejected"])["Assignments"]
    assert [(a["WorkerId"], a["RequesterFeedback"]) for a in rejected] == [(worker, "Wrong")]

    client.delete_hit(HITId=hit)
    assert "'Disposed'" in refused(client.delete_hit, HITId=hit)
    assert f"HITDoesNotExist Hit {hit} does not exist" in refused(client.get_hit, HITId=hit)
    assert "does not exist" in refused(client.get_assignment, AssignmentId=first)
    assert client.list_hits()["HITs"] == []


@pytest.mark.parametrize(
    ("reward", "slots", "after_posting", "charged"),
    [("0.01", 1, "99.98", 2), ("0.12", 9, "98.74", 14), ("0.13", 1, "99.84", 16), ("0.10", 10, "98.60", 14)],
)
def test_fees_are_held_and_then_charged(hooked, market, reward, slots, after_posting, charged):
    hit = post(hooked, Reward=reward, MaxAssignments=slots)
    assert (balance(hooked), market.charged()) == (after_posting, 0)
    hooked.approve_assignment(AssignmentId=answer(market, hit))
    assert (balance(hooked), market.charged()) == (after_posting, charged)
    hooked.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    assert balance(hooked) == f"99.{100 - charged}"


def test_rejection_is_free_until_it_is_overridden(hooked, market):
    assignment = answer(market, post(hooked))
    hooked.reject_assignment(AssignmentId=assignment, RequesterFeedback="No")
    assert balance(hooked) == "100.00"
    assert "InvalidAssignmentState" in refused(hooked.approve_assignment, AssignmentId=assignment)
    hooked.approve_assignment(AssignmentId=assignment, OverrideRejection=True)
    assert (balance(hooked), market.charged()) == ("99.94", 6)


def test_nothing_is_bought_without_funds(client, market):
    market.balance = 100
    hits = [post(client, Reward="0.10") for _ in range(8)]
    assert "InsufficientFunds" in refused(post, client, Reward="0.10", UniqueRequestToken="again")
    more = {"HITId": hits[0], "NumberOfAdditionalAssignments": 1}
    assert "InsufficientFunds" in refused(client.create_additional_assignments_for_hit, **more)
    assert (client.list_hits()["NumResults"], balance(client)) == (8, "0.04")
    market.balance = 200
    post(client, Reward="0.10", UniqueRequestToken="again")  # the refusal did not use the token up


def test_tokens_are_remembered_for_a_day(client, clock):
    hit = post(client, UniqueRequestToken="one", LifetimeInSeconds=3 * DAY)
    assert f'HitAlreadyExists The HIT with ID "{hit}"' in refused(post, client, UniqueRequestToken="one")
    more = {"HITId": hit, "NumberOfAdditionalAssignments": 1, "UniqueRequestToken": "two"}
    client.create_additional_assignments_for_hit(**more)
    assert "already been processed" in refused(client.create_additional_assignments_for_hit, **more)
    clock.advance(DAY + 1)
    client.create_additional_assignments_for_hit(**more)
    assert counters(client, hit)[1] == 3
    assert post(client, UniqueRequestToken="one") != hit


def test_a_small_hit_never_reaches_ten_slots(client):
    small, large = post(client, MaxAssignments=9), post(client, MaxAssignments=10)
    extend = client.create_additional_assignments_for_hit
    assert "InvalidMaximumAssignmentsIncrease" in refused(
        extend, HITId=small, NumberOfAdditionalAssignments=1
    )
    extend(HITId=large, NumberOfAdditionalAssignments=1)
    assert counters(client, large)[1] == 11


def test_expiry_stops_accepts_but_not_work_in_hand(client, market, clock):
    hit, worker = post(client, MaxAssignments=3, LifetimeInSeconds=60), market.register()
    assignment = market.accept(worker, hit)
    clock.advance(61)
    assert counters(client, hit) == ("Unassignable", 2, 1, 0)
    assert market.available(market.register()) == []
    market.submit(worker, assignment, {"label": ["cat"]})
    client.create_additional_assignments_for_hit(HITId=hit, NumberOfAdditionalAssignments=1)
    assert (counters(client, hit), balance(client)) == (("Reviewable", 3, 0, 0), "99.94")
    later = clock() + 100
    client.update_expiration_for_hit(HITId=hit, ExpireAt=later)
    assert (counters(client, hit), balance(client)) == (("Assignable", 3, 0, 0), "99.76")
    assert "already been processed" in refused(client.update_expiration_for_hit, HITId=hit, ExpireAt=later)
    client.update_expiration_for_hit(HITId=hit, ExpireAt=later - 50)
    assert client.get_hit(HITId=hit)["HIT"]["Expiration"].timestamp() == later


def test_unreviewed_work_approves_itself(client, market, clock):
    assignment = answer(market, post(client, AutoApprovalDelayInSeconds=100))
    due = clock() + 100
    clock.advance(500)
    shown = client.get_assignment(AssignmentId=assignment)["Assignment"]
    assert (shown["AssignmentStatus"], shown["ApprovalTime"].timestamp(), market.charged()) == (
        "Approved",
        due,
        6,
    )


def test_reviewing_takes_a_hit_off_the_reviewable_list(client, market):
    hit, other = post(client), post(client, Title="Other")
    assert "InvalidHITState" in refused(client.update_hit_review_status, HITId=hit)
    answer(market, hit), answer(market, other)
    type_id = client.create_hit_type(**TYPE)["HITTypeId"]
    assert [h["HITId"] for h in client.list_reviewable_hits(HITTypeId=type_id)["HITs"]] == [hit]
    client.update_hit_review_status(HITId=hit)
    assert [h["HITId"] for h in client.list_reviewable_hits()["HITs"]] == [other]
    assert [h["HITId"] for h in client.list_reviewable_hits(Status="Reviewing")["HITs"]] == [hit]
    client.update_hit_review_status(HITId=hit, Revert=True)
    assert client.list_reviewable_hits()["NumResults"] == 2


def test_pages_hold_every_row_once(client, market):
    hit = post(client, MaxAssignments=25, Reward="0.01")
    made = [answer(market, hit) for _ in range(20)]
    pages = list(client.get_paginator("list_assignments_for_hit").paginate(HITId=hit))
    assert [page["NumResults"] for page in pages] == [10, 10]
    assert [a["AssignmentId"] for page in pages for a in page["Assignments"]] == made
    assert "NextToken" in refused(client.list_hits, NextToken="made up")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"Reward": "0.30000004"}, "Reward"),
        ({"Reward": "0.05\n"}, "Reward"),
        ({"Reward": "9" * 30}, "Reward"),
        ({"Reward": 5}, "Reward"),
        ({"UniqueRequestToken": "x" * 80}, "UniqueRequestToken"),
        ({"Title": "x" * 129}, "Title"),
        ({"RequesterAnnotation": "x" * 256}, "RequesterAnnotation"),
        ({"LifetimeInSeconds": 29}, "LifetimeInSeconds"),
        ({"MaxAssignments": 0}, "MaxAssignments"),
        ({"MaxAssignments": 10**30}, "MaxAssignments"),
        ({"AutoApprovalDelayInSeconds": 31 * DAY}, "AutoApprovalDelayInSeconds"),
        ({"HITLayoutId": "3ABC"}, "HITLayoutId"),
        ({"Question": html_question("\N{CAT}")}, "U+1F408"),
        ({"Question": html_question("é" * 1_000_000)}, "2000000"),
        ({"Question": "<HTMLQuestion>"}, "parsing"),
        ({"Question": '<!DOCTYPE a [<!ENTITY b "c">]><HTMLQuestion/>'}, "parsing"),
        ({"Question": "<QuestionForm/>"}, "not QuestionForm"),
        ({"Question": external_question("http://example.org/")}, "HTTPS"),
        ({"Question": external_question("javascript:void(0)")}, "HTTPS"),
    ],
)
def test_a_bad_hit_is_refused_by_name_and_leaves_nothing(hooked, market, change, named):
    assert named in refused(post, hooked, **change)
    books = market.books()
    assert (books.hits, books.hit_types, books.held) == ([], {}, 0)


def test_the_service_models_limits_are_checked(client):
    assert "MaxResults" in refused(client.list_hits, MaxResults=500)
    assert "HITId" in refused(client.get_hit)
    assert "Status" in refused(client.list_reviewable_hits, Status="Open")


def test_a_reopened_market_keeps_its_state_and_gives_new_ids(tmp_path):
    hits = []
    for _ in range(2):
        market, client = Market(tmp_path / "market.db", seed=1), client_for()
        calls = attach(client, market)
        hits.append(post(client))
        assert [hit for hit, _ in market.open_hits()] == hits
        market.close()
    assert calls == {"CreateHIT": 1}
