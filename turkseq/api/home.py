"""A state folder and its jobs. Each method calls the operation behind the command of the same name."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from turkseq.api._results import Rows, after_notes
from turkseq.base.errors import InputError
from turkseq.base.money import parse_cents
from turkseq.base.settings import Settings, load_settings
from turkseq.base.text import suggestion
from turkseq.jobfile.reading import JobFile, job_from, read_job
from turkseq.operations import add, annotators, expert, export, money, remove, status, steering, workers
from turkseq.operations.explain import explain
from turkseq.operations.forecast import PricedForecast, forecast_job
from turkseq.operations.notes import Noted
from turkseq.operations.report import report
from turkseq.operations.running import BackgroundDaemon
from turkseq.operations.settings import bound_settings
from turkseq.operations.studies import StudyProposal, propose_study
from turkseq.results.expert_answers import Effect
from turkseq.results.explanation import Explanation
from turkseq.results.figures import Figures
from turkseq.results.labels import Results
from turkseq.results.workers import WorkerRecord
from turkseq.store.overview import JobOverview, Overview
from turkseq.tables.formats import as_text
from turkseq.tables.frames import DataFrame

File = str | PathLike[str]
Description = File | Mapping[str, Any]  # a job file, or its keys
Amount = str | int | float | Decimal


class Home:
    """A state folder. The commands, and other programs, may use it at the same time."""

    def __init__(self, folder: File | None = None, **settings: object) -> None:
        """Settings go by their variables' names, as in `marketplace="local"`, and win over the variables."""
        known = [field.name for field in fields(Settings) if field.name != "home"]
        if unknown := [name for name in settings if name not in known]:
            raise InputError(f"{unknown[0]!r} is not a setting; {suggestion(unknown[0], known)}")
        self.folder = load_settings(home=folder and Path(folder), **settings).home
        self._flags: dict[str, Any] = {"home": self.folder, **settings}

    def __repr__(self) -> str:
        return f"Home({str(self.folder)!r})"

    @property
    def settings(self) -> Settings:
        return bound_settings(**self._flags)

    def add(self, job: Description, items: DataFrame | None = None) -> "Job":
        """Load a job, or append its new items. What would change the stored job needs `Job.edit`."""
        proposal = add.propose(self.settings, _read(job, items))
        name = proposal.addition.job
        if proposal.needs_consent:
            what = ", ".join(change.key for change in proposal.addition.changes) or "items"
            raise InputError(
                f"this would change the {what} of {name!r}. To do that, use job({name!r}).edit(...)"
            )
        return after_notes(Noted(Job(self, name), add.carry_out(self.settings, proposal).notes))

    def job(self, name: str) -> "Job":
        after_notes(status.status(self.settings, name))  # which refuses an unknown name
        return Job(self, name)

    def status(self) -> Overview:
        return after_notes(status.status(self.settings))

    def run(self, *, until_done: bool = False) -> BackgroundDaemon:
        """Start the daemon, and with it the worker site, on a thread. This returns once they are up."""
        return BackgroundDaemon(bound_settings(strict=True, **self._flags), until_done=until_done)

    def invite(self, name: str, locale: str | None = None) -> str:
        """An annotator's private link, which replaces any earlier one."""
        return annotators.invite(self.settings, name, locale).link

    def revoke(self, name: str) -> None:
        annotators.revoke(self.settings, name)

    def annotators(self) -> Rows[annotators.Account]:
        return Rows(annotators.Account, after_notes(annotators.accounts(self.settings)))

    def propose_removing_person(self, name: str) -> remove.Removal:
        return remove.of_person(self.settings, name)


class Job:
    """It holds only a name, so every call sees the job as it is now."""

    def __init__(self, home: Home, name: str) -> None:
        self.home, self.name = home, name

    def __repr__(self) -> str:
        return f"{self.home!r}.job({self.name!r})"

    def status(self) -> JobOverview:
        return after_notes(status.status(self.home.settings, self.name)).jobs[0]

    def watch(self, every: float = 2.0) -> Iterator[JobOverview]:
        """The status now and after each change, until the job has ended or no daemon is running."""
        for current in status.watch(self.home.settings, self.name, every):
            yield after_notes(current)

    def results(self, *, people_only: bool = False) -> Results:
        return export.results(self.home.settings, self.name, people_only=people_only)

    def systems(self) -> export.Export:
        return after_notes(export.export(self.home.settings, self.name, "systems"))

    def votes(self) -> export.Export:
        return after_notes(export.export(self.home.settings, self.name, "votes"))

    def payments(self) -> export.Export:
        return after_notes(export.export(self.home.settings, self.name, "payments"))

    def workers(self) -> Rows[WorkerRecord]:
        return Rows(WorkerRecord, after_notes(workers.workers(self.home.settings, self.name))[0].workers)

    def explain(self, task: object) -> Explanation:
        return after_notes(explain(self.home.settings, self.name, as_text(task)))

    def ledger(self, last: int | None = None) -> money.Ledger:
        return after_notes(money.ledgers(self.home.settings, self.name, last))[0]

    def forecast(self, budget: Amount | None = None) -> PricedForecast:
        return after_notes(forecast_job(self.home.settings, self.name, _cents(budget)))

    def report(self, page: File | None = None) -> Figures:
        return after_notes(report(self.home.settings, self.name, None if page is None else Path(page)))

    def edit(
        self,
        job: Description,
        items: DataFrame | None = None,
        *,
        ask_again: bool = False,
        dry_run: bool = False,
    ) -> add.Addition:
        """Make the job what this whole description says. The result has the `changes` and their `effects`."""
        given = _read(job, items)
        if given.spec.name != self.name:
            raise InputError(f"{given.name} is named {given.spec.name!r}, and this job {self.name!r}")
        proposal = add.propose(self.home.settings, given, ask_again=ask_again)
        return proposal.addition if dry_run else add.carry_out(self.home.settings, proposal)

    def budget(self, amount: Amount | None = None, *, max_labels: int | None = None) -> money.Budget:
        """Sets the limits that are given, and returns both."""
        return after_notes(money.budget(self.home.settings, self.name, _cents(amount), max_labels))

    def pause(self) -> None:
        after_notes(steering.pause(self.home.settings, self.name))

    def resume(self) -> None:
        steering.resume(self.home.settings, self.name)

    def stop(self) -> None:
        after_notes(steering.stop(self.home.settings, self.name))

    def admit(self, worker: str) -> None:
        workers.admit(self.home.settings, self.name, worker)

    def rename(self, name: str) -> None:
        remove.rename(self.home.settings, self.name, name)
        self.name = name

    def hand_out_review(self, sheet: File, size: int = 100) -> expert.Review:
        return after_notes(expert.hand_out_review(self.home.settings, self.name, Path(sheet), size))

    def read_review(self, sheet: File) -> Effect:
        return after_notes(expert.read_review(self.home.settings, self.name, Path(sheet)))

    def hand_out_audit(self, sheet: File, size: int = 200) -> expert.Sheet:
        return after_notes(expert.hand_out_audit(self.home.settings, self.name, Path(sheet), size))

    def read_audit(self, sheet: File) -> expert.AuditRead:
        return after_notes(expert.read_audit(self.home.settings, self.name, Path(sheet)))

    def propose_study(self) -> StudyProposal:
        return propose_study(self.home.settings, self.name)

    def propose_removing(self) -> remove.Removal:
        return remove.of_job(self.home.settings, self.name)

    def propose_removing_items(self, *tasks: object) -> remove.Removal:
        return remove.of_items(self.home.settings, self.name, list(map(as_text, tasks)))

    def propose_removing_votes(self, worker: str) -> remove.Removal:
        return remove.of_votes(self.home.settings, self.name, worker)

    def put_votes_back(self, worker: str) -> int:
        return remove.put_votes_back(self.home.settings, self.name, worker)


def _read(job: Description, items: DataFrame | None) -> JobFile:
    if isinstance(job, Mapping):
        return job_from(job if items is None else {**job, "items": items})
    if items is not None:
        raise InputError("a job file names its own items. To give them here, give the job as a dict")
    return read_job(Path(job))


def _cents(amount: Amount | None) -> int | None:
    return None if amount is None else parse_cents(str(amount), "the budget")
