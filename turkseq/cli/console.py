import click

from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line
from turkseq.operations.links import expert_link, owner_link, revoke_expert_link


@click.command("console")
@click.option(
    "--expert", "job", metavar="JOB", help="A link that opens only this job's review and audit instead."
)
@click.option("--replace", is_flag=True, help="Make a new link, and sign out whoever used the old one.")
@click.option("--revoke", is_flag=True, help="With --expert: stop that link, and make no new one.")
@home_option
@json_option
def command(job: str | None, replace: bool, revoke: bool, home: str | None, as_json: bool) -> None:
    """Print your private link to the console, which `turkseq run` serves.

    Whoever has the link can spend your budgets and read your items.

    \b
    Example:
      turkseq console
      turkseq console --expert reviews
    """
    if revoke and (replace or job is None):
        raise click.UsageError("--revoke goes with --expert JOB alone; --replace stops your own link")
    settings = settings_from(home)
    if job is None:
        link = after_notes(owner_link(settings, replace=replace))
    elif revoke:
        revoke_expert_link(settings, job)
        print_json({"link": None}) if as_json else print_line(f"No expert's link opens {job} now.")
        return
    else:
        link = after_notes(expert_link(settings, job, replace=replace))
    print_json({"link": link}) if as_json else print_line(link)
