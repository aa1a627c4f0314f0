from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from turkseq.base.text import count
from turkseq.cli._expert import answers_option, refuse_both, sheet_option, show_effect, show_sheet
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line

if TYPE_CHECKING:
    from turkseq.results.audit import Finding


@click.command("audit")
@click.argument("job")
@sheet_option
@click.option(
    "--size", type=click.IntRange(1), default=200, show_default=True, help="The items on the sheet."
)
@answers_option
@home_option
@json_option
def command(
    job: str, output: Path | None, size: int, answers: Path | None, home: str | None, as_json: bool
) -> None:
    """Measure the job's error rate on a random sample that an expert labels blind.

    With neither -o nor --answers, show the latest result.

    \b
    Example:
      turkseq audit reviews -o sample.xlsx --size 200
      turkseq audit reviews --answers sample.xlsx
    """
    from turkseq.operations.expert import audit_standing, hand_out_audit, read_audit

    refuse_both(output, answers)
    settings = settings_from(home)
    if output:
        sheet = after_notes(hand_out_audit(settings, job, output, size))
        if as_json:
            print_json({"job": job, "handed_out": sheet.items})
        else:
            show_sheet("audit", job, sheet, f"a random sample of {count(sheet.items, 'item')}")
    elif answers:
        read = after_notes(read_audit(settings, job, answers))
        if as_json:
            print_json({"job": job, **asdict(read.effect), "audit": read.finding})
        else:
            show_effect(read.effect)
            _show_finding(read.finding, drawn=True)
    else:
        standing = after_notes(audit_standing(settings, job))
        if as_json:
            print_json({"job": job, "audit": standing.finding})
        else:
            _show_finding(standing.finding, drawn=standing.samples > 0)


def _show_finding(finding: "Finding | None", *, drawn: bool) -> None:
    if finding:
        for sentence in finding.sentences():
            print_line(sentence)
        print_line(f"When the sample was drawn, the model expected {finding.expected_error:.1%}.")
    elif drawn:
        print_line(
            "No audit has been answered yet. Read its sheet with --answers, or hand one out with -o FILE."
        )
    else:
        print_line("No audit has been answered yet. Draw a sample with -o FILE.")
