import json
import re
import tomllib
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from turkseq.base.settings import load_settings
from turkseq.console.process import serving_console


def faults(page):
    return [(each["id"], each["nodes"][0]["html"]) for each in Axe().run(page).response["violations"]]


def test_from_a_table_to_a_running_comparison(visit, turkseq, monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    turkseq("init", "--example", "comparison")
    with serving_console(load_settings(console_port=0)):
        page = visit(turkseq("console").stdout.strip())
        page.get_by_role("link", name="New job").click()
        page.get_by_label("Upload a table").set_input_files("comparison/items.jsonl")
        page.get_by_role("button", name="Upload", exact=True).click()

        expect(page.get_by_label("Show conversation as")).to_have_value("chat")
        for column, kind in [("code", "Code"), ("answer_a", "Markdown"), ("answer_b", "Markdown")]:
            page.get_by_label(f"Show {column} as").select_option(label=kind)
        page.get_by_label("The language of code").fill("python")
        page.get_by_label("Ask", exact=True).fill("Which is better?")
        page.get_by_label("Answer with").select_option("preference")
        expect(page.get_by_label("Classes")).to_be_hidden()
        for key, columns in [("between", "answer"), ("systems", "system")]:
            for select, side in zip(page.locator(f'[name="1.{key}"]').all(), "ab", strict=True):
                select.select_option(f"{columns}_{side}")
        page.get_by_role("button", name="Add a question").click()

        second = page.get_by_role("region", name="Question 2")
        second.get_by_label("Ask", exact=True).fill("By how much?")
        second.get_by_label("Answer with").select_option("rating")
        second.get_by_text("More").click()
        second.get_by_label("Ask it").select_option("1")
        second.get_by_label("One of these answers").fill("answer_a | answer_b")
        page.get_by_label("Pay for one answer").fill("0.25")
        page.get_by_label("Pay for one answer").press("Enter")
        expect(page.get_by_role("alert").filter(has_text="budget")).to_be_visible()
        assert faults(page) == []

        page.reload()
        page.get_by_label("Budget, with fees").fill("10")
        page.get_by_role("button", name="Check the job").click()
        expect(page.locator(".cost")).to_contain_text(re.compile(r"12.*0\.25 USD.*10\.00 USD.*40", re.S))
        expect(page.locator("#preview")).to_contain_text("keep growing between calls")
        expect(page.locator("#preview")).not_to_contain_text(re.compile("heron|answer_a"))
        page.get_by_role("button", name="Next item").click()
        expect(page.locator("#preview")).to_contain_text("apostrophe")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the job file").click()
        written = Path(download.value.path()).read_text()
        assert tomllib.loads(written)["languages"] == {"code": "python"}
        assert tomllib.loads(written)["questions"][1]["when"] == {"question_1": ["answer_a", "answer_b"]}

        page.get_by_role("button", name="Start the job").click()
        expect(page.get_by_role("status").filter(has_text="has started")).to_contain_text("12 items")
    (job,) = json.loads(turkseq("status", "--json").stdout)["jobs"]
    assert (job["name"], job["state"], job["tasks"]) == ("items", "active", 12)
