"""What makes two calls the same purchase, and what makes a model start afresh."""

from turkseq.jobfile.llm import LanguageModel
from turkseq.llm.prompt import put_to_models
from turkseq.store.jobs import Job, digest


def basis_of(job: Job, model: LanguageModel) -> str:
    """All that a reply depends on, but for the item. A new address or price leaves it as it is."""
    spec = job.spec
    wording = spec.instructions, put_to_models(spec.questions), spec.shown, spec.side_by_side
    return digest(model.model, model.max_output_tokens, *wording)


def spell_of(job: Job, model: LanguageModel) -> str:
    """It changes when the model or the wording is edited, and when the job is resumed or reopened."""
    return digest(basis_of(job, model), model, job.active_since)
