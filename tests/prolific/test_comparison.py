"""The example comparison job at a real size, answered on the site by people who see only the page."""

import json
import random
import re
from pathlib import Path

import msgspec
import numpy as np

from tests.prolific.world import Participant, ProlificWorld, recruited
from turkseq.jobfile.reading import read_job
from turkseq.results.evidence import load_evidence

QUALITY = {"heron": 3, "otter": 2, "vole": 0}
LEAN = 0.3  # the share of answers that take the left without reading


def comparison_job(turkseq, n_items):
    turkseq("init", "--example", "comparison", "job")
    rng, rows = random.Random(0), []
    for number in range(n_items):
        row = {"id": number, "conversation": [{"role": "user", "content": f"Item {number}"}], "code": "pass"}
        for side, system in zip("ab", rng.sample(list(QUALITY), 2), strict=True):
            row |= {
                f"system_{side}": system,
                f"answer_{side}": f"**Worth {QUALITY[system] + rng.randrange(4)}**",
            }
        rows.append(json.dumps(row))
    Path("job/items.jsonl").write_text("\n".join(rows))
    return read_job(Path("job"))


def worth(text):
    return int(re.search(r"Worth (\d)", text)[1])


class Comparing(ProlificWorld):
    def fill_in(self, person, item, whim):
        assert not re.search("|".join([*QUALITY, "answer_", "system_"]), json.dumps(item))
        left, right = (worth(field["value"]) for field in item["fields"] if field["name"] in ("A", "B"))
        value = {option["name"]: option["value"] for option in item["questions"][0]["options"]}
        pick = "A" if left > right or whim.random() < LEAN else "B" if right > left else "tie"
        return {
            "better": [value[pick]],
            "better-left": [value["A"]],
            **({} if pick == "tie" else {"margin": [str(np.clip(abs(left - right), 1, 5))]}),
            "faults": ["wrong" if min(left, right) < 2 else "(none)"],
            "why": ["It is worth more."],
        }


def test_300_comparisons_end_in_budget_and_a_lean_to_the_left_moves_no_win_rate(turkseq):
    given, terms = comparison_job(turkseq, 300), recruited(20, items=50, at_once=5)
    spec = msgspec.structs.replace(given.spec, reward=0, budget=terms.budget, prolific=terms.prolific)
    with Comparing() as world:
        people = [Participant(pace=25) for _ in range(10)]
        job = world.finish(world.load(spec, 300, *people, items=given.items))
        assert 0 < job.paid == world.stub.charged <= job.budget
        evidence = load_evidence(world.store, job)

    def column(name):
        return [item.fields[name] for item in given.items]

    lead = np.array(list(map(worth, column("answer_a")))) - list(map(worth, column("answer_b")))
    better, systems = spec.questions[0], (column("system_a"), column("system_b"))
    assert (evidence.labels[:, 0] == np.select([lead > 0, lead < 0], [0, 1], 2)).mean() > 0.9
    assert better.position_bias(evidence.votes.labels[:, 0]).low > 0.6
    standings = better.standings(evidence.beliefs.posteriors[0], *systems)
    assert [standing.system for standing in standings] == list(QUALITY)
    score = (1 + np.sign(lead)) / 2
    for standing in standings:
        first, second = (np.array(names) == standing.system for names in systems)
        assert abs(standing.win_rate.value - np.append(score[first], 1 - score[second]).mean()) < 0.03
