"""What one seed stands for: its jobs, its marketplace, and how often each kind of trouble comes."""

import random
from dataclasses import dataclass, field, replace

from tests.daemon.crowds import spec
from tests.simulation.forms import with_more_questions
from turkseq.base.settings import Settings
from turkseq.jobfile.spec import JobSpec, QuizItem
from turkseq.market.faults import Faults
from turkseq.replay.crowd import Habit
from turkseq.replay.world import SIMULATION

# What one label costs with Amazon's fee, in cents, by reward. Written out, so that the audit
# shares no arithmetic with the ledger or the market.
COST = {0: 1, 1: 2, 5: 6, 7: 8, 10: 12, 13: 16}

WORKERS = 12  # more than one task may have answers
QUIZ = tuple(QuizItem(fields={"text": f"Pet {n}"}, answer=(0,)) for n in range(2))
FAILS_THE_QUIZ = (1, 11)  # workers

OPERATOR = ("pause", "resume", "stop", "change_budget", "load_a_job", "restart")
BY_HAND = (
    "expire_a_hit",
    "extend_a_hit",
    "revive_a_hit",
    "delete_a_hit",
    "approve_an_answer",
    "reject_an_answer",
    "delete_a_qualification",
)
WEATHER = ("straggle", "drain_funds", "restore_funds", "jump_clock", "outage", "fill_disk")


@dataclass(kw_only=True)
class Plot:
    seed: int = 0
    jobs: list[tuple[JobSpec, int]]  # each with its number of tasks; the first is loaded at the start
    settings: Settings = SIMULATION
    faults: Faults = field(default_factory=Faults)
    habits: list[Habit] = field(default_factory=lambda: [Habit(eagerness=0.2)] * WORKERS)
    troubled_cycles: int = 0
    events: tuple[str, ...] = ()  # methods of the simulation, to be called at random moments
    script: dict[int, str] = field(default_factory=dict)  # events that come before given cycles
    event_chance: float = 0.0  # per cycle; a tenth of it at each point inside a cycle
    crash_chance: float = 0.0  # per point
    crash_at: int | None = None  # a point's number
    restore_chance: float = 0.0  # per cycle
    write_trouble: float = 0.0  # the chance of a further mishap on each call that changes a HIT
    late_chance: float = 0.0  # that a request times out and takes effect afterwards
    call_seconds: float = 0.05
    from_cron: bool = False  # each cycle is a new process
    other_shell_chance: float = 0.0  # per restart, that it comes with other settings
    side_channel: bool = False  # the market is the local one
    team: int = 0  # how many of the workers are invited annotators


def draw_plot(seed: int) -> Plot:
    rng = random.Random(f"plot {seed}")

    def sometimes(chance, value):
        return value if rng.random() < chance else type(value)()

    faults = Faults.drawn(seed)
    # A lag of 0 is the local market, where a request is carried out before it returns.
    lag = rng.choice((0, 90, 90))
    if not lag:
        faults.list_lag_seconds = 0
    events = sometimes(0.6, OPERATOR) + sometimes(0.4, BY_HAND) + sometimes(0.6, WEATHER)
    side_channel = not lag and rng.random() < 0.7
    events += ("correct_an_answer",) * side_channel
    return Plot(
        seed=seed,
        jobs=[_draw_job(rng, name) for name in ("pets", "birds")[: rng.choice((1, 1, 2))]],
        settings=replace(
            SIMULATION,
            lag_seconds=lag,
            poll_seconds=rng.choice((10, 30, 30, 120)),
            max_open_slots=rng.choice((3, 2000, 2000)),
            max_spend_per_hour=rng.choice((60, 10**6, 10**6, 10**6)),
        ),
        faults=faults,
        habits=[
            Habit(
                eagerness=rng.uniform(0, 0.25),
                returns=sometimes(0.3, 0.3),
                abandons=sometimes(0.15, 0.3),
                seconds=rng.choice((0, 0, 45, 200)),
            )
            for _ in range(WORKERS)
        ],
        troubled_cycles=rng.randint(3, 24),
        events=events,
        event_chance=rng.uniform(0.1, 0.6),
        crash_chance=sometimes(0.7, rng.uniform(0.01, 0.1)),
        restore_chance=sometimes(0.3, 0.15),
        write_trouble=sometimes(0.6, rng.uniform(0.1, 0.5)),
        late_chance=sometimes(0.4 if lag else 0, 0.05),
        call_seconds=rng.choice((0.05, 0.05, 1, 15)),
        from_cron=rng.random() < 0.1,
        other_shell_chance=sometimes(0.5, 0.5),
        side_channel=side_channel,
        team=rng.choice((0, 0, 1, 2, 3)) if side_channel else 0,
    )


def other_shell(rng: random.Random, settings: Settings, *, bound: bool) -> Settings:
    """Until the state folder is bound, the marketplace and the fees are the operator's to choose."""
    terms = {"marketplace": rng.choice(("local", "sandbox")), "fees": rng.choice((None, "none", "amazon"))}
    return replace(
        settings,
        poll_seconds=rng.choice((10, 30, 120)),
        max_open_slots=rng.choice((1, 3, 2000)),
        max_spend_per_hour=rng.choice((30, 10**6)),
        **terms if bound else {},
    )


def _draw_job(rng: random.Random, name: str) -> tuple[JobSpec, int]:
    n_tasks, reward, overlap = rng.randint(1, 8), rng.choice(list(COST)), rng.randint(1, 3)
    labels = rng.choice((rng.randint(1, n_tasks * overlap), n_tasks * overlap, 100))
    strategy = {"policy": "fixed", "model": "majority", "overlap": overlap}
    if rng.random() < 0.25:
        strategy, labels = {}, min(labels, 4 * n_tasks)
    budget = labels * (COST[reward] + (reward == 7)) + rng.randrange(COST[reward])
    if rng.random() < 0.2:
        strategy["quiz"] = QUIZ
    job = spec(name=name, reward=reward, budget=budget, wait_days=1000, **strategy)
    return with_more_questions(job) if rng.random() < 0.2 else job, n_tasks
