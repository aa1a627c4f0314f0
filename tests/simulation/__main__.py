import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # before numpy loads

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import click

from tests.simulation.seeds import run_seed, tell_story


@click.command()
@click.option("--seeds", default=10_000, show_default=True, help="How many to run.")
@click.option("--first", default=0, help="The seed to start from.")
@click.option("--processes", type=int, help="One per core unless set.")
@click.option("--story", type=int, metavar="SEED", help="Print everything that happens in one seed.")
def main(seeds, first, processes, story):
    """Run whole jobs under faults and crashes, and audit each run."""
    if story is not None:
        tell_story(story)
        return
    started, totals, failures = time.monotonic(), Counter(), 0
    with ProcessPoolExecutor(processes) as pool:
        for seed, failure, counts in pool.map(run_seed, range(first, first + seeds), chunksize=10):
            totals += counts
            if failure:
                failures += 1
                print(f"seed {seed}: {failure[:200]}", flush=True)
            if (seed + 1) % 1000 == 0:
                click.echo(f"{seed + 1 - first:,} seeds done", err=True)
    print(f"{seeds - failures:,} of {seeds:,} seeds passed in {time.monotonic() - started:,.0f} s")
    print(", ".join(f"{count:,.0f} {name}" for name, count in totals.items()))
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
