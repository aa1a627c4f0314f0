from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from turkseq.cli._fields import print_fields
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line, print_records
from turkseq.store.states import Stop

if TYPE_CHECKING:
    from turkseq.results.explanation import Explanation, QuestionStory, Vote


@click.command("explain")
@click.argument("job")
@click.argument("task")
@home_option
@json_option
def command(job: str, task: str, home: str | None, as_json: bool) -> None:
    """Show a task's votes, each model's answer, its posterior, and why it is open or stopped.

    \b
    Example:
      turkseq explain reviews r17
    """
    from turkseq.operations.explain import explain

    story = after_notes(explain(settings_from(home), job, task))
    print_json(story) if as_json else _show(story)


def _show(story: "Explanation") -> None:
    from turkseq.jobfile.rich_text import as_text

    print_line(f"Task {story.task} of {story.job}")
    print_fields({name: as_text(kind, story.item[name]) for name, kind in story.kinds.items()}, story.kinds)
    print_line()
    print_line(f"State: {story.state} ({story.why})")
    several = len(story.questions) > 1
    for question in story.questions:
        if several:
            print_line(f"{question.name}: {question.ask}")
        for line in _result_lines(question, story.state):
            print_line(f"  {line}" if several else line)
    print_line(story.assurance)
    for hit in [] if story.unpaid else story.hits:
        offer = f", {hit.open_slots} open to {hit.audience}" if hit.open_slots else ""
        print_line(f"HIT {hit.id or '(being posted)'}: {hit.state}, {hit.answered} answered{offer}")
    print_line()
    _show_models(story.questions)
    if not story.votes:
        print_line(
            "No person has answered." if any(each.models for each in story.questions) else "No votes yet."
        )
        return
    print_records([_vote_row(vote, story) for vote in story.votes])
    for vote in story.votes:
        for name, text in vote.words.items():
            print_line(f"{vote.name or vote.worker}, {name}: {text}")
        if vote.comment:
            print_line(f"{vote.name or vote.worker} wrote: {vote.comment}")


def _result_lines(question: "QuestionStory", state: str) -> Iterator[str]:
    if not question.applies:
        yield "Does not apply, going by the earlier questions."
        return
    if question.label is None and state != Stop.KNOWN:  # a gold item has a posterior, and no label
        yield "No result yet."
        return
    if question.label is not None:
        sureness = "unchecked" if state == Stop.UNCHECKED else f"confidence {question.confidence:.3f}"
        yield f"Label: {question.label}, {sureness}"
    yield "Posterior: " + ", ".join(f"{name} {number:.3f}" for name, number in question.posterior.items())


def _show_models(questions: "list[QuestionStory]") -> None:
    rows = [
        {
            "model": said.model,
            "question": question.name if len(questions) > 1 else None,
            "answer": said.answer,
            "its confidence": said.confidence and f"{said.confidence:.2f}",
            "part": None if said.part is None else f"{said.part:z.2f}",
        }
        for question in questions
        for said in question.models
    ]
    if rows:
        print_records(rows)
        print_line(
            "A part is the log odds that an answer adds to the label, or the steps that it moves a score."
        )
        print_line()


def _vote_row(vote: "Vote", story: "Explanation") -> dict[str, object]:
    names = [question.name for question in story.questions]
    answers = {f"on {name}" if len(names) > 1 else "answer": vote.answers.get(name) for name in names}
    if vote.problem:
        answers[next(iter(answers))] = vote.answers.get(names[0], f"({vote.problem})")
    row: dict[str, object] = {
        "worker": vote.name or vote.worker,
        **answers,
        "saw on the left": ", ".join(vote.on_the_left) or None,
        "worker's accuracy": "unchecked" if vote.worker_accuracy is None else f"{vote.worker_accuracy:.2f}",
        "seconds": vote.seconds,
        "note": "set aside" if vote.set_aside else None,
    }
    return row if story.unpaid else row | {"cost": vote.cost, "payment": vote.payment}
