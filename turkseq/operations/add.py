"""Adding a job file: a new job, more items, or an edit. A proposal says what would happen."""

import time
from dataclasses import dataclass, field, replace

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.base.text import count, some
from turkseq.jobfile.changes import Change
from turkseq.jobfile.reading import JobFile
from turkseq.jobfile.rich_text import as_text
from turkseq.jobfile.spec import FieldKind
from turkseq.learning.items import check as check_learning
from turkseq.learning.items import text_columns
from turkseq.mturk.fees import fees_of
from turkseq.operations.add_checks import check_edit, check_for_marketplace, check_size
from turkseq.operations.cycling import follow_up
from turkseq.operations.edit_effects import effects_of
from turkseq.operations.long_items import find_long_items
from turkseq.operations.model_previews import ModelPreview, preview_models
from turkseq.results.costs import allowance
from turkseq.store.differences import count_predicted
from turkseq.store.editing import Edit
from turkseq.store.jobs import Job, job_by_id
from turkseq.store.loading import add_job, edit_for, load, note_sources
from turkseq.store.store import Store
from turkseq.store.tasks import set_too_long


@dataclass(frozen=True)
class Asked:
    name: str
    kind: str
    ask: str
    options: tuple[str, ...]
    when: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class FirstItem:
    id: str
    fields: dict[str, str]
    question: str  # this and `classes` are the first question's
    classes: tuple[str, ...]
    questions: list[Asked]


@dataclass(frozen=True, kw_only=True)
class Addition:
    job: str
    items_added: int
    items_already_loaded: int
    known_answers: int  # this and the next four came with the new items
    predictions: int
    gold_items: int
    quiz_questions: int
    history_votes: int
    media_files: int
    shown: dict[str, FieldKind]
    hidden: list[str]
    first_item: FirstItem
    currency: str
    notes: list[str]
    changes: list[Change]  # to the keys of a stored job
    effects: list[str]  # of the edit on its items, votes and open work; empty if nothing is edited
    loaded: bool
    state: str
    label_cost: str
    labels_covered: int | None
    models: list[ModelPreview]
    learns: bool

    @property
    def leaves_items_out(self) -> bool:
        """Whether the budget is too small for every new item to get a label."""
        wanting = self.items_added - max(self.known_answers, self.predictions, self.history_votes)
        has_models = self.learns or bool(self.models)
        return self.labels_covered is not None and self.labels_covered < wanting and not has_models


@dataclass(frozen=True)
class Proposal:
    addition: Addition
    given: JobFile = field(repr=False)
    edit: Edit | None = field(repr=False)  # None for a new job
    too_long: list[str] = field(repr=False)  # the ids of items that the marketplace cannot show

    @property
    def needs_consent(self) -> bool:
        """Whether it changes what is stored, beyond adding to it."""
        return self.edit is not None and self.edit.changes_anything


def propose(settings: Settings, given: JobFile, *, ask_again: bool = False) -> Proposal:
    """Check everything, and store nothing. With `ask_again`, votes on what is reworded will be set aside."""
    spec, now = given.spec, time.time()
    with Store(None) as scratch:
        unspent = add_job(scratch, spec, [], now)
    with Store.open(settings.home, or_empty=True) as store:
        try:
            check_for_marketplace(given, settings, allowance(unspent, fees_of(settings)).price, now)
            long_items = find_long_items(given, settings)
            if edit := edit_for(store, spec, given.items, given.history, given.renamed, given.predictions):
                check_edit(store, edit := replace(edit, ask_again=ask_again))
            check_size(given, edit.job.n_tasks + len(edit.items.fresh) if edit else len(given.items))
        except InputError as error:
            raise InputError(f"{given.name}: {error}") from error
        effects = effects_of(store, edit) if edit and edit.changes_anything else []
        models = preview_models(store, given, edit)
    job, given = edit.edited_job if edit else unspent, replace(given, notes=given.notes + long_items.notes)
    return Proposal(_addition(settings, given, edit, effects, models, job), given, edit, long_items.ids)


def carry_out(settings: Settings, proposal: Proposal) -> Addition:
    given = proposal.given
    with Store.open(settings.home, create=True) as store:
        given.media.copy_to(settings.home)
        job = load(
            store, given.spec, given.items, given.history, proposal.edit, time.time(), given.predictions
        )
        set_too_long(store, job, proposal.too_long, among={item.id for item in given.items})
        note_sources(store, job.name, given.sources)
        notes = follow_up(settings, store, job) if proposal.needs_consent else []
        job = job_by_id(store, job.id)
    addition, (_, covered) = proposal.addition, allowance(job, fees_of(settings))
    return replace(
        addition, loaded=True, notes=addition.notes + notes, state=job.state, labels_covered=covered
    )


def _addition(
    settings: Settings,
    given: JobFile,
    edit: Edit | None,
    effects: list[str],
    models: list[ModelPreview],
    job: Job,
) -> Addition:
    spec, fresh = given.spec, edit.items.fresh if edit else given.items
    own = [item for item in fresh if not item.gold]
    price, covered = allowance(job, fees_of(settings))
    left_out = len(edit.items.removed) if edit else 0
    return Addition(
        job=spec.name,
        items_added=len(own),
        items_already_loaded=sum(not item.gold for item in given.items) - len(own) - left_out,
        known_answers=sum(item.known is not None for item in own),
        predictions=count_predicted(given.items, own, given.predictions),
        gold_items=len(fresh) - len(own),
        quiz_questions=len(spec.quiz),
        history_votes=0 if given.history is None else len(given.history),
        media_files=len(given.media.names),
        shown=spec.shown,
        hidden=given.hidden,
        first_item=_first_item(given),
        currency=spec.currency,
        notes=_notes(given, edit, len(own), covered),
        changes=edit.changes if edit else [],
        effects=effects,
        loaded=False,
        state=job.state,
        label_cost=f"{price / 100:.{2 if price == round(price) else 3}f}",
        labels_covered=covered,
        models=models,
        learns=spec.learn,
    )


def _notes(given: JobFile, edit: Edit | None, added: int, covered: int | None) -> list[str]:
    notes, name = list(given.notes), given.spec.name
    if edit and edit.items.absent:
        absent = count(edit.items.absent, "item")
        notes.append(
            f"the job keeps {absent} that the file no longer has; `turkseq remove items` takes any out"
        )
    if edit and (removed := edit.items.removed):
        notes.append(f"left out {count(len(removed), 'item')} that you have removed: {some(removed)}")
    if given.spec.learn:
        notes += check_learning(given.spec, given.items)
    elif covered is not None and covered < added and text_columns(given.spec) and not given.spec.llm:
        notes.append(
            "the budget is under one label an item: add learn = true, and the items' text will label the rest"
        )
    if given.spec.prolific and not (edit and edit.job.spec.prolific):
        notes.append(f"nobody is recruited until you confirm it with `turkseq prolific publish {name}`")
    return notes


def _first_item(given: JobFile) -> FirstItem:
    spec, item = given.spec, given.items[0]
    fields = {name: as_text(kind, item.fields[name]) for name, kind in spec.shown.items()}
    asked = [Asked(each.name, each.kind, each.ask, each.options, each.when) for each in spec.questions]
    return FirstItem(item.id, fields, asked[0].ask, asked[0].options, asked)
