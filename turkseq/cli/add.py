import difflib
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from turkseq.base.money import format_cents
from turkseq.base.text import count
from turkseq.cli._consent import ask_consent, yes_option
from turkseq.cli._fields import print_fields
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import json_option, print_json, print_line, progress_bar

if TYPE_CHECKING:
    from turkseq.jobfile.changes import Change
    from turkseq.operations.add import Addition, Asked

_PREVIEW_CHARACTERS, _PREVIEW_LINES = 1000, 12  # of a diff: each line, and in all
_PREVIEW_OPTIONS = 30
_ONE_LINE = 80  # characters of an old and a new value together, above which they are shown as a diff


@click.command("add")
@click.argument("job_file", metavar="JOB.toml", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check everything, and load nothing.")
@click.option(
    "--ask-again", is_flag=True, help="Set aside the votes on whatever the file rewords or corrects."
)
@yes_option
@home_option
@json_option
def command(
    job_file: Path, dry_run: bool, ask_again: bool, yes: bool, home: str | None, as_json: bool
) -> None:
    """Check a job and its items, then load it. Add it again to append items, or to apply an edit.

    An edit is shown first, with what it does to earlier votes.

    \b
    Example:
      turkseq add reviews/job.toml
    """
    from turkseq.jobfile.reading import read_job
    from turkseq.operations.add import carry_out, propose

    settings = settings_from(home)
    with progress_bar("Checking"):
        proposal = propose(settings, read_job(job_file), ask_again=ask_again)
    addition = proposal.addition
    if proposal.needs_consent and not (as_json and (yes or dry_run)):
        _show_edit(addition, err=as_json)
    if not dry_run:
        if proposal.needs_consent:
            ask_consent("Apply this?", yes)
        with progress_bar("Loading"):
            addition = carry_out(settings, proposal)
    if as_json:
        print_json(asdict(addition) | {"changes": [change._asdict() for change in addition.changes]})
    else:
        _show(addition, edited=proposal.needs_consent)


def _show_edit(addition: "Addition", *, err: bool) -> None:
    print_line(f"This edits the job {addition.job}:", err=err)
    changes = (line for change in addition.changes for line in _lines_of(change))
    for line in (
        *changes,
        *addition.effects,
        *(line for model in addition.models for line in model.sentences),
    ):
        print_line(f"  {line}", err=err)


def _lines_of(change: "Change") -> list[str]:
    both = change.old + change.new
    if len(both) <= _ONE_LINE and "\n" not in both:
        return [f"{change.key}: {change.old or 'none'} -> {change.new or 'none'}"]
    diff = difflib.unified_diff(change.old.splitlines(), change.new.splitlines(), n=0, lineterm="")
    lines = [f"  {line[0]} {line[1:_PREVIEW_CHARACTERS]}" for line in list(diff)[2:] if line[0] != "@"]
    more = [f"  ... and {len(lines) - _PREVIEW_LINES:,} more lines"] * (len(lines) > _PREVIEW_LINES)
    return [f"{change.key}:", *lines[:_PREVIEW_LINES], *more]


def _show_item(addition: "Addition") -> None:
    item = addition.first_item
    print_line("The first item, as a worker will see it:")
    print_fields(item.fields, addition.shown)
    for question in item.questions:
        print_line(f"  {_line_of(question)}")


def _line_of(question: "Asked") -> str:
    options = [f"[{name}]" for name in question.options]
    if len(options) > _PREVIEW_OPTIONS:
        options[3:-1] = ["..."]
    remarks = [question.kind] * (question.kind != "choice")
    remarks += [f"if {name} is {' or '.join(answers)}" for name, answers in question.when.items()]
    parts = " ".join(question.ask.split()), " ".join(options), f"({'; '.join(remarks)})" if remarks else ""
    return "  ".join(filter(None, parts))


def _show(addition: "Addition", *, edited: bool) -> None:
    name, added, before = addition.job, addition.items_added, addition.items_already_loaded
    quoted = shlex.quote(name)
    for note in addition.notes:
        print_line(f"Note: {note}")
    if edited and addition.loaded:
        print_line(f"Edited {name}.")
    if added or not edited:
        verb = "Added" if addition.loaded else "Would add"
        there = f"; {before:,} were there already" if before else ""
        print_line(f"{verb} {count(added, 'item')} to {name}{there}.")
    extras = {
        "known answer": addition.known_answers,
        "prediction": addition.predictions,
        "gold item": addition.gold_items,
        "quiz question": addition.quiz_questions,
        "history vote": addition.history_votes,
        "media file": addition.media_files,
    }
    if brought := [count(number, noun) for noun, number in extras.items() if number]:
        print_line(f"With: {', '.join(brought)}")
    shown = (column if kind == "text" else f"{column} ({kind})" for column, kind in addition.shown.items())
    print_line(f"Workers see: {', '.join(shown)}")
    if addition.hidden:
        print_line(f"Hidden from them: {', '.join(addition.hidden)}")
    _show_item(addition)
    if addition.models and not addition.loaded:
        print_line("The first item, as a language model will get it:")
        for line in addition.models[0].prompt.splitlines():
            print_line(f"  {line}")
    for model in () if edited else addition.models:
        print_line(" ".join(model.sentences))
    _show_budget(addition)
    if addition.state != "active":
        print_line(f"The job is {addition.state}; `turkseq resume {quoted}` lets it buy labels.")
    elif addition.loaded and not edited:
        print_line(f"Next: `turkseq forecast {quoted}`, then `turkseq run`.")


def _show_budget(addition: "Addition") -> None:
    added, paid = addition.items_added, addition.label_cost != format_cents(0)
    if (covered := addition.labels_covered) is None:
        print_line(
            "People are unpaid and there is no max_labels, so the job ends when the labels are settled."
        )
        return
    price = f" at {addition.label_cost} {addition.currency} with fees" if paid else ""
    each = f": {covered / added:.1f} for each new item" if added else ""
    print_line(f"The budget covers {count(covered, 'label' if added else 'more label')}{price}{each}.")
    if addition.leaves_items_out:
        raising = f"turkseq budget {shlex.quote(addition.job)} AMOUNT"
        print_line(f"That leaves items with no label. Raise it with `{raising}`.")
