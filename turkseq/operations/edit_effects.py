"""What an edit does to a job's items, its earlier votes and the work that is out, in words."""

from collections import Counter

from turkseq.base.money import format_cents
from turkseq.base.text import count, some
from turkseq.operations.model_previews import effects_on_answers
from turkseq.questions import NO_LABEL, Question
from turkseq.questions.moves import Move
from turkseq.store.editing import Edit, count_votes, tally_votes
from turkseq.store.store import Store


def effects_of(store: Store, edit: Edit) -> list[str]:
    return [
        *_on_questions(store, edit),
        *_on_items(edit),
        *_on_votes(store, edit),
        *effects_on_answers(store, edit),
        *_on_work(edit),
    ]


def _on_questions(store: Store, edit: Edit) -> list[str]:
    old, new, moves = edit.job.spec.questions, edit.spec.questions, edit.moves
    tally, effects = tally_votes(store, edit.job), []
    for place, (question, move) in enumerate(zip(old, moves.each, strict=True)):
        given: Counter[int] = Counter()
        for labels, times in tally.items():
            given[labels[place]] += times
        del given[NO_LABEL]
        if move.question is None:
            votes = count(given.total(), "vote")
            effects.append(
                f"The question {question.name!r} goes or takes other answers, which sets aside its {votes}."
            )
        else:
            lead = f"{question.name}: " if len(old) > 1 else ""
            effects += [lead + effect for effect in _on_options(question, new[move.question], move, given)]
    continued = {move.question for move in moves.each}
    if added := [question.name for place, question in enumerate(new) if place not in continued]:
        effects.append(f"Earlier voters were not asked {some(added)}, and only --ask-again asks them.")
    if moves.change_labels:
        effects.append("Stored predictions were for the old classes. Only those in the file remain.")
    return effects


def _on_options(old: Question, new: Question, move: Move, given: Counter[int]) -> list[str]:
    effects = []
    for index, (name, place) in enumerate(zip(old.options, move.options, strict=True)):
        if place is None or new.options[place] != name:
            votes = count(
                sum(times for label, times in given.items() if index in old.places_in(label)), "vote"
            )
            fate = (
                "is removed, which sets aside"
                if place is None
                else f"becomes {new.options[place]!r}, and so do"
            )
            effects.append(f"The class {name!r} {fate} its {votes}.")
    if added := [name for place, name in enumerate(new.options) if place not in move.options]:
        effects.append(f"Earlier voters could not choose {some(added)}.")
    return effects


def _on_items(edit: Edit) -> list[str]:
    items = edit.items
    kinds = {
        "What workers see changes in": items.corrected,
        "Only hidden columns change in": items.annotated,
        "There are new predictions for": items.predicted,
        "There are new known answers for": items.known,
    }
    return [
        f"{lead} {count(len(changed), 'item')}: {some(item.id for item in changed.values())}."
        for lead, changed in kinds.items()
        if changed
    ]


def _on_votes(store: Store, edit: Edit) -> list[str]:
    if not (votes := count_votes(store, edit.job, edit.reworded_tasks)):
        return []
    which = count(votes, "earlier vote") + ("" if edit.reworded_tasks is None else " on those items")
    if edit.ask_again:
        return [f"This sets aside {which}. They stay paid, and anyone may be asked again, at the job's cost."]
    return [f"This keeps {which}, given to the old wording. To have them asked again, use --ask-again."]


def _on_work(edit: Edit) -> list[str]:
    job = edit.job
    if not job.slots or not (edit.changes_offer or edit.items.corrected):
        return []
    pay = f", at {format_cents(job.spec.reward)}" if edit.spec.reward != job.spec.reward else ""
    return [f"Open slots that this affects are posted anew. Work in hand counts as it was offered{pay}."]
