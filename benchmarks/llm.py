"""The daemon's own cost for each call to a language model, against a server that answers at once."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks._tables import header, row
from tests.llm.endpoint import Endpoint, serving

JOB = """name = "pets"
items = "items.csv"
question = "Cat or dog?"
classes = ["cat", "dog"]
reward = "0"
budget = "100.00"

[[llm]]
name = "quick"
url = "{url}"
model = "quick"
input_price = "0.01"
output_price = "0.01"
at_once = 16
"""
TURKSEQ = (sys.executable, "-m", "turkseq")


@click.command()
@click.option("--items", "sizes", multiple=True, type=int, default=(1000, 100_000))
def main(sizes):
    header("Items", "Daemon's CPU s", "ms a call", "Peak MB", "Seconds", "calls.db MB")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, serving(endpoint := Endpoint(("0.01", "0.01"))) as url:
            Path(folder, "items.csv").write_text("text\n" + "".join(f"Item {n}\n" for n in range(size)))
            Path(folder, "job.toml").write_text(JOB.format(url=url))
            settings = {"HOME": f"{folder}/home", "MARKETPLACE": "local", "PORT": "0", "CONSOLE_PORT": "0"}
            settings["LOG_LEVEL"] = "warning"
            environment = os.environ | {f"TURKSEQ_{key}": value for key, value in settings.items()}
            where = {"cwd": folder, "env": environment, "stdout": subprocess.DEVNULL}
            subprocess.run([*TURKSEQ, "add", "job.toml"], check=True, **where)
            started, daemon = time.monotonic(), subprocess.Popen([*TURKSEQ, "run"], **where)
            try:
                while len(endpoint.bills) < size and daemon.poll() is None:
                    time.sleep(0.1)
            finally:
                daemon.terminate()
            usage = os.wait4(daemon.pid, 0)[2]
            cpu, journal = usage.ru_utime + usage.ru_stime, Path(folder, "home/calls.db").stat().st_size
            seconds = round(time.monotonic() - started)
            row(len(endpoint.bills), cpu, 1000 * cpu / size, usage.ru_maxrss // 1024, seconds, journal / 1e6)


if __name__ == "__main__":
    main()
