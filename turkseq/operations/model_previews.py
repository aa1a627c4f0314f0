"""What `add` says of a job's language models: their prompt, their cost, and what an edit does to both."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.money import cents_for, format_cents
from turkseq.base.predictors import has_prediction
from turkseq.base.settings import credential_in
from turkseq.base.text import count
from turkseq.jobfile.llm import LanguageModel
from turkseq.jobfile.reading import JobFile
from turkseq.llm.prompt import Prompt
from turkseq.store.editing import Edit
from turkseq.store.predictions import load_predictions
from turkseq.store.store import Store
from turkseq.store.tasks import item_digest, state_counts

_SAMPLE = 200  # items


@dataclass(frozen=True, kw_only=True)
class ModelPreview:
    name: str
    url: str
    prompt: str  # for the first item
    calls: int  # were it asked about every item that it has not answered
    likely_cost: str  # of those calls
    most_cost: str
    sentences: list[str]


def preview_models(store: Store, given: JobFile, edit: Edit | None) -> list[ModelPreview]:
    if not given.spec.llm:
        return []
    sample = given.items[:: -(-len(given.items) // _SAMPLE)]
    prompts = [Prompt.of(given.spec, item.fields, item_digest(item)) for item in sample]
    items = len(given.items)
    if edit:
        items = max(items, sum(state_counts(store, edit.job.id).values()) + len(edit.items.fresh))
    kept = {name: kept for name, (kept, _) in _answers(store, edit).items()} if edit else {}
    return [
        _preview(model, prompts, max(0, items - kept.get(model.name, 0)), given.spec.currency)
        for model in given.spec.llm
    ]


def effects_on_answers(store: Store, edit: Edit) -> Iterator[str]:
    for name, (kept, gone) in _answers(store, edit).items():
        if gone:
            yield f"This sets aside {count(gone, 'answer')} of the model {name}."
        if kept and not edit.ask_again and (edit.changes_wording or edit.items.corrected):
            yield (
                f"The model {name} keeps the answers that it gave to the old wording. To ask it again, "
                "use --ask-again, or give it a new name, which leaves people's votes alone."
            )


def _answers(store: Store, edit: Edit) -> dict[str, tuple[int, int]]:
    """By model, how many of its answers the edit keeps, and how many it sets aside."""
    job, found = edit.job, {}
    predictions = load_predictions(store, job) if job.spec.llm else []
    for name in (model.name for model in job.spec.llm):
        answered, outdated = np.zeros((2, job.n_tasks), np.bool_)
        for rows in (models[name] for models in predictions if name in models):
            answered |= has_prediction(rows)
        tasks = edit.outdated_answers.get(name, ())
        outdated[slice(None) if tasks is None else list(tasks)] = True
        found[name] = int((answered & ~outdated).sum()), int((answered & outdated).sum())
    return found


def _preview(model: LanguageModel, prompts: list[Prompt], calls: int, currency: str) -> ModelPreview:
    likely, most = (
        format_cents(cents_for(round(calls * fmean(cost(prompt, model) for prompt in prompts))))
        for cost in (Prompt.usual_cost, Prompt.most_cost)
    )
    price = f"would cost about {likely} {currency}, and {most} at the most" if model.is_paid else "is free"
    sentences = [f"The model {model.name} is sent what workers see, at {model.url}."]
    sentences += [f"Asking it about the {count(calls, 'item')} that it has not answered {price}."] * bool(
        calls
    )
    try:
        if model.key_variable:
            credential_in(model.key_variable)
    except InputError as error:
        sentences.append(f"The daemon will need its key: {error}.")
    return ModelPreview(
        name=model.name,
        url=model.url,
        prompt=prompts[0].in_words(),
        calls=calls,
        likely_cost=likely,
        most_cost=most,
        sentences=sentences,
    )
