"""Rewording a job's instructions, with no job file. It is an edit like any that `add` applies."""

import time
from dataclasses import dataclass, field

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.jobfile.keys import MOST_INSTRUCTIONS
from turkseq.mturk.question import render_question
from turkseq.mturk.quiz import render_test
from turkseq.operations.cycling import follow_up
from turkseq.operations.edit_effects import effects_of
from turkseq.questions.moves import Moves
from turkseq.store.differences import ItemDifferences
from turkseq.store.editing import Edit
from turkseq.store.jobs import job_named
from turkseq.store.loading import load
from turkseq.store.search import longest_items
from turkseq.store.store import Store

_ITEMS_CHECKED = 50


@dataclass(frozen=True)
class Rewording:
    old: str
    new: str
    effects: list[str]
    edit: Edit = field(repr=False)


def propose_instructions(settings: Settings, name: str, text: str, *, ask_again: bool = False) -> Rewording:
    """With `ask_again`, the votes given under the old instructions will be set aside."""
    text = "\n".join(text.strip().splitlines())
    if len(text) > MOST_INSTRUCTIONS:
        raise InputError(
            f"the instructions may have {MOST_INSTRUCTIONS:,} characters, and have {len(text):,}"
        )
    with Store.open(settings.home) as store:
        job = job_named(store, name)
        if text == job.spec.instructions.strip():
            raise InputError("these are the instructions that the job has, so there is nothing to change")
        spec = msgspec.structs.replace(job.spec, instructions=text)
        for item in longest_items(store, job, _ITEMS_CHECKED):  # each must still fit a HIT
            render_question(spec, item)
        if spec.quiz:
            render_test(spec)
        edit = Edit(job, spec, Moves.none(spec.questions), ItemDifferences(), ask_again)
        return Rewording(job.spec.instructions, text, effects_of(store, edit), edit)


def reword(settings: Settings, rewording: Rewording) -> list[str]:
    """Returns notes."""
    with Store.open(settings.home) as store:
        job = load(store, rewording.edit.spec, [], None, rewording.edit, time.time())
        return follow_up(settings, store, job)
