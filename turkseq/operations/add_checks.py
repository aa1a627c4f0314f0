"""What `add` refuses because the job could not run: on its marketplace, in the engine, or after an edit."""

from turkseq.base.errors import InputError
from turkseq.base.money import format_cents
from turkseq.base.settings import AMAZON, Settings
from turkseq.inference import too_large
from turkseq.jobfile.reading import JobFile
from turkseq.jobfile.template import check_for_own_site
from turkseq.mturk.quiz import render_test
from turkseq.store.editing import Edit
from turkseq.store.prolific import study_of
from turkseq.store.store import Store


def check_for_marketplace(given: JobFile, settings: Settings, cost: float, now: float) -> None:
    spec = given.spec
    if spec.deadline is not None and spec.deadline <= now:
        raise InputError("deadline: it has passed")
    if cost and spec.budget is None:
        raise InputError(
            "this marketplace charges a fee even for unpaid work. Add the key 'budget', or use turkseq's own "
            "market with TURKSEQ_MARKETPLACE=local"
        )
    if cost and (spec.budget or 0) < cost:
        raise InputError(
            f"budget: it must cover at least one label, which costs {format_cents(round(cost))} with fees"
        )
    if spec.currency != "USD" and settings.marketplace in AMAZON:
        raise InputError("currency: Amazon's marketplace pays in USD only")
    if settings.marketplace != "local" and (given.media.names or spec.quiz):
        need = "local media are served" if given.media.names else "a quiz is set"
        raise InputError(f"{need} only by turkseq's own market; set TURKSEQ_MARKETPLACE=local")
    if settings.marketplace != "local" and spec.prolific:
        raise InputError("Prolific's people work on turkseq's own market; set TURKSEQ_MARKETPLACE=local")
    if settings.marketplace in AMAZON or spec.prolific:
        given.media.check_public(secure=settings.marketplace in AMAZON)
    if spec.template and settings.marketplace == "local":
        check_for_own_site(spec.template)
    if spec.quiz:
        render_test(spec)


def check_size(given: JobFile, n_tasks: int) -> None:
    history = given.history
    n_workers, n_votes = (len(history.workers), len(history)) if history else (0, 0)
    n_options = sum(len(question.options) for question in given.spec.questions)
    if problem := too_large(n_tasks, n_workers, n_options, n_votes):
        raise InputError(problem)


def check_edit(store: Store, edit: Edit) -> None:
    job, spec = edit.job, edit.spec
    if spec.currency != job.spec.currency and (
        job.list_qualification or job.committed or study_of(store, job.id)
    ):
        raise InputError(f"currency: the job's ledger is kept in {job.spec.currency}, so that cannot change")
    if spec.prolific != job.spec.prolific and study_of(store, job.id):
        raise InputError(
            "[prolific]: Prolific fixes a study's terms once it is confirmed. Undo that change, or stop the "
            "job and add its remaining items under another name"
        )
    if edit.ask_again and edit.reworded_tasks is not None and not edit.reworded_tasks:
        raise InputError("there is nothing to ask again: the file changes no wording and corrects no item")
