import base64
import json
from pathlib import Path

from playwright.sync_api import expect

DOT = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
JOB = """name = "j"
items = "items.csv"
history = "votes.csv"
question = "Which?"
classes = ["-1", "<b>+1"]
reward = 0
"""


def test_an_expert_answers_an_audit_page_by_keyboard(turkseq, chromium, monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    Path("dot.gif").write_bytes(DOT)
    Path("items.csv").write_text('id,text,image\n007,</script><i>,dot.gif\n"a""b",x,dot.gif\nc,y,dot.gif\n')
    Path("votes.csv").write_text('task,worker,label\n007,w,-1\n"a""b",w,-1\nc,w,-1\n')
    Path("job.toml").write_text(JOB)
    turkseq("add", "job.toml")
    assert "--answers sample-answers.jsonl" in turkseq("audit", "j", "-o", "sample.html").stdout

    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(Path("sample.html").resolve().as_uri())
        expect(page.get_by_text("</script><i>")).to_be_visible()
        expect(page.locator("img").first).to_have_js_property("naturalWidth", 1)
        expect(page.get_by_text("The crowd")).to_have_count(0)
        page.keyboard.type("12")
        page.reload()
        expect(page.get_by_role("status")).to_have_text("2 of 3 answered")
        page.keyboard.type("1")
        with page.expect_download() as saved:
            page.keyboard.press("Enter")
        saved.value.save_as(saved.value.suggested_filename)

    audit = json.loads(turkseq("audit", "j", "--answers", "sample-answers.jsonl", "--json").stdout)["audit"]
    assert (audit["checked"], audit["wrong"]) == (3, 1)
