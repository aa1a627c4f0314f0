import click

from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import print_line


@click.command("note")
@click.argument("worker")
@click.argument("text")
@home_option
def command(worker: str, text: str, home: str | None) -> None:
    """Send a worker a note. It shows on the worker site; Amazon sends it by email.

    WORKER is a name or an id, as `turkseq workers` shows them.

    \b
    Example:
      turkseq note alice "Sarcasm counts as negative."
    """
    from turkseq.operations.annotators import send_note

    send_note(settings_from(home), worker, text)
    print_line(f"Sent the note to {worker}.")
