from pathlib import Path

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image

from tests.results.comparison import SYSTEMS, run_comparison
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.demo import answers_of
from turkseq.replay.world import World

LONG = "Billing: a question about an invoice that was sent last month, from a customer "
CLASSES = (LONG + "at home", LONG + "abroad", "שאלה על חשבון", "x" * 100)
A4_TEXT_WIDTH = 688  # pixels between the margins

# Text that runs out of its cell or card, or is squeezed into a column of letters.
MISFITS = """() => [...document.querySelectorAll("section, tbody th, td")]
    .filter((part) => part.scrollWidth > part.clientWidth + 1
        || (part.innerText.length > 6 && part.clientWidth < 40))
    .map((part) => part.innerText)"""


@pytest.fixture
def report(turkseq):
    rng = np.random.default_rng(0)
    items = [Item(f"{n:040}", {"text": "y" * 400, "photo": "/media/photo.png"}) for n in range(40)]
    spec = JobSpec(
        name="j", questions=one_choice("?", CLASSES), shown={"text": "text", "photo": "image"}, reward=1995,
        budget=10**6, policy="fixed", overlap=3,
    )  # fmt: skip
    with World(home=Path("home")) as world:
        world.add(spec, answers_of(np.array([0.8, 0.8, 0.8, 0.1]), np.arange(40) % 4, 4, rng), items=items)
        world.run()
    Path("home/media").mkdir()
    Image.fromarray(rng.integers(256, size=(900, 900, 3), dtype=np.uint8)).save("home/media/photo.png")
    turkseq("report", "j")
    return Path("j-report.html").resolve().as_uri()


def test_nothing_is_cut_off_on_a_laptop_a_phone_or_paper(report, chromium):
    with chromium.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(report)
        assert page.locator("img").first.evaluate("image => image.naturalWidth") == 500
        check_everywhere(page, CLASSES)


def test_nor_in_a_comparison_with_several_questions(turkseq, chromium):
    with World(home=Path("home")) as world:
        run_comparison(world, 20)
    turkseq("report", "j")
    with chromium.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(Path("j-report.html").resolve().as_uri())
        check_everywhere(page, SYSTEMS)


def check_everywhere(page, words):
    for width, media, scheme in [
        (1366, "screen", "light"),
        (360, "screen", "dark"),
        (A4_TEXT_WIDTH, "print", "light"),
    ]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(MISFITS) == []
        assert all(word in page.inner_text("main") for word in words)
        assert Axe().run(page).response["violations"] == []
