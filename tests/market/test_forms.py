"""Forms of several questions on the site: what it shows, what it takes, and what older versions left."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.market.helpers import SPEC, html_question, post, send, work
from tests.mturk.forms import COMPARISON, FAULTS, SECRETS, SURE, TOPIC, WHY, asking, pair
from turkseq.jobfile.spec import QuizItem
from turkseq.market.market import Market
from turkseq.market.simulated import SimulatedWorkers
from turkseq.mturk.answers import read_reply, read_written
from turkseq.mturk.question import render_question
from turkseq.mturk.quiz import read_choices, render_test
from turkseq.questions import NO_LABEL

TIE = {"better": ["tie"], "better-left": ["second"], "help_1": ["5"], "help_2": ["1"]}
FIRST = TIE | {"better": ["first"], "faults": ["false", "long"], "why": ["a|b"]}

PAGE_OF_0_2 = (
    '<!DOCTYPE html><meta charset="utf-8"><form data-turkseq="1" method="post"><p>Be kind.</p>'
    '<section><h2>text</h2><div dir="auto">It &lt;purrs&gt;.</div></section>'
    '<section><h2>photo</h2><img alt="The image to label" src="/media/a.png"/></section>'
    "<fieldset><legend>Cat or dog?</legend>"
    '<label><input type="radio" required="" name="label" value="cat"/> cat</label>'
    '<label><input type="radio" required="" name="label" value="dog"/> dog</label>'
    "</fieldset><button>Submit</button></form>"
)
QUIZ_OF_0_2 = (
    "<QuestionForm><Overview><Title>Cat or dog?</Title><Text></Text></Overview>"
    "<Question><QuestionIdentifier>q0</QuestionIdentifier>"
    "<QuestionContent><Title>text</Title><Text>It barks.</Text></QuestionContent>"
    "<AnswerSpecification><SelectionAnswer><Selections>"
    "<Selection><SelectionIdentifier>0</SelectionIdentifier><Text>cat</Text></Selection>"
    "<Selection><SelectionIdentifier>1</SelectionIdentifier><Text>dog</Text></Selection>"
    "</Selections></SelectionAnswer></AnswerSpecification></Question></QuestionForm>"
)


def offered(hooked, client, question):
    post(hooked, Question=question)
    return work(client)["items"][0]


def quiz_address(hooked, test):
    kind = hooked.create_qualification_type(
        Name="quiz",
        Description="A quiz",
        QualificationTypeStatus="Active",
        Test=test,
        TestDurationInSeconds=99,
    )
    return f"/quiz/{kind['QualificationType']['QualificationTypeId']}"


def handed_in(hooked):
    return [request["Answer"] for request in hooked.list_qualification_requests()["QualificationRequests"]]


def test_only_a_form_that_answers_just_what_applies_is_taken(hooked, browser, market):
    alice = browser()
    assignment = offered(hooked, alice, render_question(COMPARISON, pair()))["assignment"]
    for fields, reason in [
        (TIE | {"help_2": []}, "needs an answer"),
        (TIE | {"help_2": ["6"]}, "not among"),
        (TIE | {"help_2": ["1", "2"]}, "exactly one"),
        (TIE | {"better-left": ["up"]}, "not a side"),
        (TIE | {"better": ["first"]}, "What is wrong?"),
        (TIE | {"faults": ["rude"]}, "not asked"),
        (TIE | {"other": ["x"]}, "not asked"),
        (FIRST | {"faults": ["rude", "(none)"]}, "not among"),
        (FIRST | {"why": ["x" * 10_001]}, "at most 10,000"),
    ]:
        assert reason in send(alice, assignment, fields).json["message"]
    assert send(alice, assignment, FIRST).status_code == 200
    (stored,) = (each.answer for each in market.books().assignments)
    assert read_reply(stored, COMPARISON) == ((6, 4, 0, 0b101, NO_LABEL), None, "")
    assert read_written(stored, COMPARISON).texts == {"why": "a|b"}


def test_each_worker_has_sides_of_their_own_which_stay_and_which_their_record_uses(hooked, browser):
    post(hooked, Question=render_question(COMPARISON, pair()), MaxAssignments=9)
    letters = set()
    for client in map(browser, "abcdefghi"):
        (item,) = work(client, tab="1")["items"]
        client.post("/work/leave", json={"tab": "1"})
        assert work(client, tab="2")["items"] == [item]
        letters.add(letter := item["questions"][0]["between"][0])
        send(client, item["assignment"], FIRST)
        record = client.get("/record").text
        assert f"<bdi>{letter}; {'5; 1' if letter == 'A' else '1; 5'}; false, long</bdi>" in record
        again = client.get(f"/record/{item['assignment']}")
        assert again.json["fields"] == item["fields"]
        assert not [secret for secret in SECRETS if secret in record + again.text]
    assert letters == {"A", "B"}
    assert browser("z").get(f"/record/{item['assignment']}").status_code == 403


def test_a_half_filled_form_stays_its_workers_through_a_reload(hooked, browser):
    alice, bob = browser(), browser("bob")
    for number in (1, 2):
        post(hooked, Question=render_question(COMPARISON, pair(number)))
    work(alice)
    alice.post("/work/leave", json={"begun": True})
    assert [item["fields"][0]["value"] for item in work(bob)["items"]] == ["Sum 2"]


def test_markup_in_a_hit_is_cleaned_whoever_wrote_it(hooked, browser):
    unsafe = '<p class="item-form turkseq-turn" id="task" onclick="a()">x'
    unsafe += '<script>b()</script><img src="//a.example">'
    question = render_question(COMPARISON, pair()).replace("<p>Wrong</p>", unsafe)
    values = [field["value"].strip() for field in offered(hooked, browser(), question)["fields"]]
    assert '<p class="turkseq-turn">x<img>\n</p>' in values


def test_a_long_conversation_crosses_the_api_and_reaches_the_page(client, browser):
    text = "\N{CYRILLIC SMALL LETTER YA}" * 990_000
    question = render_question(asking(TOPIC, shown={"prompt": "text"}), pair(prompt=text), 2_000_000)
    assert offered(client, browser(), question)["fields"][0]["value"] == text


def test_a_hit_of_version_0_2_is_shown_and_answered(hooked, browser, market):
    alice = browser()
    item = offered(hooked, alice, html_question(PAGE_OF_0_2))
    assert (item["title"], item["instructions"]) == ("Cat or dog?", "Be kind.")
    assert [(field["kind"], field["value"]) for field in item["fields"]] == [
        ("text", "It <purrs>."),
        ("image", "/media/a.png"),
    ]
    assert send(alice, item["assignment"], {"label": ["fox"]}).status_code == 422
    send(alice, item["assignment"], {"label": ["dog"]})
    assert read_reply(market.books().assignments[0].answer, SPEC).labels == (1,)


def test_a_quiz_of_version_0_2_is_taken_and_graded(hooked, browser):
    alice, address = browser(), quiz_address(hooked, QUIZ_OF_0_2)
    assert "It barks." in alice.get(address).text
    alice.post(address, json={"answers": [{"choice": ["dog"]}]})
    assert read_choices(*handed_in(hooked), replace(SPEC, quiz=(QuizItem(fields={}, answer=(1,)),))) == [(1,)]


def test_marks_of_version_0_2_learn_whether_they_are_right(tmp_path):
    (dump,) = Path(__file__).parents[1].glob("store/fixtures/*-market-2/market.sql")
    marks = [["cat", "cat", "Yes."], ["cat", "dog", ""], [None, "dog", ""]]
    with closing(sqlite3.connect(tmp_path / "market.db")) as db, db:
        db.executescript(dump.read_text())
        columns = "id, worker, type, submitted, answer, test, marks"
        db.execute(
            f"INSERT INTO requests ({columns}) VALUES ('r', 'w', 't', 0, '', '', ?)", [json.dumps(marks)]
        )
    with closing(Market(tmp_path / "market.db")) as market, market.transaction() as state:
        (stored,) = state.row("SELECT marks FROM requests WHERE id = 'r'")
    assert stored == '[["cat","cat","Yes.",true],["cat","dog","",false],[null,"dog","",false]]'


def test_a_malformed_paper_does_not_use_up_the_try(hooked, browser):
    spec = replace(COMPARISON, quiz=(QuizItem(fields=pair().fields, answer=(0, 4, 0, 1, NO_LABEL)),))
    alice, address = browser(), quiz_address(hooked, render_test(spec))
    for answers in ([], [TIE, TIE], [TIE | {"help_1": ["9"]}], [{}]):
        assert alice.post(address, json={"answers": answers}).status_code == 422
    alice.post(address, json={"answers": [TIE]})
    assert read_choices(*handed_in(hooked), spec) == [(8, 4, 0, NO_LABEL, NO_LABEL)]


@pytest.mark.parametrize(
    "template",
    [
        None,
        """${prompt}<input type="range" name="sure"><textarea name="why"></textarea>
        <select name="topic"><option>sums<option>words</select><select name="faults" multiple>
        <option>false<option>rude<option>long</select>""",
    ],
    ids=["generated", "template"],
)
def test_simulated_workers_fill_in_every_kind_and_mostly_agree(hooked, market, clock, template):
    extra = () if template else COMPARISON.questions[:3]
    spec = asking(*extra, TOPIC, FAULTS, SURE, WHY, template=template)
    post(hooked, Question=render_question(spec, pair()), MaxAssignments=40)
    crowd = SimulatedWorkers(market, 40, seed=1)
    crowd.act(), clock.advance(1), crowd.act()
    answers = [each.answer for each in market.books().assignments]
    replies = [read_reply(answer, spec) for answer in answers]
    assert [reply.problem for reply in replies] == [None] * 40
    assert all(read_written(answer, spec).texts for answer in answers)
    for labels in list(zip(*(reply.labels for reply in replies), strict=True))[:-1]:
        assert 25 < max(Counter(labels).values()) < 40
