"""Shorthand that the market's tests and the browser's share."""

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from turkseq.base.venue import JobNotice
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.market import people
from turkseq.mturk.question import SCHEMAS, render_question
from turkseq.questions.choice import one_choice

SPEC = JobSpec(
    name="pets", questions=one_choice("Cat or dog?", ("cat", "dog")), reward=5, shown={"text": "text"}
)
PICTURE = f"{'a' * 64}.png"
CAT = {"label": ["cat"]}
TYPE = {"Title": "Pets", "Description": "Name the pet", "Reward": "0.05", "AssignmentDurationInSeconds": 600}


def client_for(url="http://127.0.0.1:9", key_id="testing", secret="testing"):
    return boto3.client(
        "mturk",
        region_name="us-east-1",
        endpoint_url=url,
        aws_access_key_id=key_id,
        aws_secret_access_key=secret,
        config=Config(retries={"total_max_attempts": 1}, parameter_validation=False),
    )


def generated(text="It purrs."):
    return render_question(SPEC, Item("1", {"text": text}))


def html_question(html):
    return (
        f'<HTMLQuestion xmlns="{SCHEMAS}2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent><![CDATA[{html}]]></HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )


def external_question(url):
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{url}</ExternalURL><FrameHeight>400</FrameHeight></ExternalQuestion>"
    )


def post(client, **changes):
    return client.create_hit(**TYPE | {"LifetimeInSeconds": 3600, "Question": generated()} | changes)["HIT"][
        "HITId"
    ]


def answer(market, hit, worker=None):
    worker = market.register(worker)
    assignment = market.accept(worker, hit)
    market.submit(worker, assignment, {"label": ["cat"]})
    return assignment


def invite(market, name):
    with market.transaction() as state:
        return people.invite(state, name)


def counters(client, hit):
    """A HIT's status, then its available, pending and completed slots."""
    shown = client.get_hit(HITId=hit)["HIT"]
    return shown["HITStatus"], *(
        shown[f"NumberOfAssignments{k}"] for k in ("Available", "Pending", "Completed")
    )


def refused(call, *arguments, **request):
    """The error's code and message, as one text."""
    with pytest.raises(ClientError) as caught:
        call(*arguments, **request)
    reply = caught.value.response
    return f"{reply['Error']['Code']} {reply.get('TurkErrorCode')} {reply['Error']['Message']}"


def new_qualification(client, name="skill"):
    reply = client.create_qualification_type(
        Name=name, Description="A score", QualificationTypeStatus="Active"
    )
    return reply["QualificationType"]["QualificationTypeId"]


def requiring(qualification, comparator, *values):
    requirement = {"QualificationTypeId": qualification, "Comparator": comparator}
    return {"QualificationRequirements": [requirement | ({"IntegerValues": values} if values else {})]}


def notice(qualification, state="active", *, items=4, done=0):
    return JobNotice(qualification, None, "Cat or dog?", state, "USD", items, done)


def work(client, **visit):
    return client.post("/work", json=visit).json


def send(client, assignment, fields=CAT, **more):
    return client.post("/work", json={"answer": {"assignment": assignment, "fields": fields, **more}})
