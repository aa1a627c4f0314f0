import json
import re
from datetime import timedelta
from pathlib import Path

import botocore.auth
import pytest
import urllib3

from tests.market.helpers import client_for, html_question, post, refused
from turkseq.base.errors import TurkseqError
from turkseq.base.settings import Settings
from turkseq.market.api.dispatch import OPERATIONS
from turkseq.market.api.validation import service_model
from turkseq.market.server import serving


def test_only_the_markets_key_pair_is_accepted(site, market):
    assert "UnrecognizedClientException" in refused(post, client_for(site.url, key_id="other"))
    assert "InvalidSignatureException" in refused(post, client_for(site.url, secret="other"))
    unsigned = urllib3.request("POST", site.url, json={}, headers={"X-Amz-Target": "X.GetAccountBalance"})
    assert (unsigned.status, unsigned.json()["__type"]) == (403, "MissingAuthenticationTokenException")
    assert market.books().hits == []


@pytest.mark.parametrize("part", ["body", "operation"])
def test_a_request_changed_after_signing_is_refused(site, part):
    def change(request, **_):
        if part == "body":
            request.body = request.body.replace(b"5", b"6")
        else:
            request.headers["X-Amz-Target"] = "MTurkRequesterServiceV20170117.ListWorkerBlocks"

    client = client_for(site.url)
    client.meta.events.register("before-send.mturk", change)
    assert "does not match" in refused(client.list_hits, MaxResults=5)


def test_an_old_signature_is_refused(site, monkeypatch):
    then = botocore.auth.get_current_datetime() - timedelta(minutes=20)
    monkeypatch.setattr(botocore.auth, "get_current_datetime", lambda *_, **__: then)
    assert "Signature expired" in refused(client_for(site.url).list_hits)


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"NextToken": "\xff"}', b'{"x":' + b"[" * 100_000])
def test_a_body_that_is_no_request_is_refused(site, body):
    client = client_for(site.url)
    client.meta.events.register("before-call.mturk", lambda params, **_: params.update(body=body))
    assert "ParameterValidationError" in refused(client.list_hits)


def test_an_oversized_request_is_refused(site):
    assert "at most 8000000 bytes" in refused(
        post, client_for(site.url), Question=html_question("x" * 8_000_000)
    )


def test_operations_left_out_say_so_and_are_in_the_manual(client):
    assert "does not support GetFileUploadURL" in refused(client.get_file_upload_url)
    manual = (Path(__file__).parents[2] / "docs" / "market.md").read_text()
    supported, _, left_out = (set(re.findall(r"`(\w+)`", part)) for part in manual.partition("## Left out"))
    assert OPERATIONS.keys() <= supported
    assert set(service_model().operation_names) - OPERATIONS.keys() <= left_out


def test_a_port_in_use_is_named(site, market, tmp_path):
    port = int(site.url.rpartition(":")[2])
    with (
        pytest.raises(TurkseqError, match=f"port {port}"),
        serving(market, Settings(home=tmp_path, port=port)),
    ):
        pass


def test_the_key_pair_is_generated_once_unless_the_settings_give_one(turkseq, monkeypatch):
    generated = json.loads(turkseq("market", "keys", "--json").output)
    assert f"AWS_SECRET_ACCESS_KEY={generated['secret']}" in turkseq("market", "keys").output
    monkeypatch.setenv("TURKSEQ_MARKET_KEY_ID", "mine")
    assert "or neither" in turkseq("market", "keys", code=2).output
    monkeypatch.setenv("TURKSEQ_MARKET_SECRET", "hush")
    assert json.loads(turkseq("market", "keys", "--json").output) == {"key_id": "mine", "secret": "hush"}
