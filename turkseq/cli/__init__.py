"""The `turkseq` command. Each module of this package that has a `command` is one subcommand."""

import importlib
import os
import pkgutil
import sqlite3
from typing import Any

import click

from turkseq.base.database import explain
from turkseq.base.errors import InputError, TurkseqError
from turkseq.cli._output import printable
from turkseq.daemon.logs import configure_logs

_SECTIONS = {
    "Start": ("demo", "init", "add", "forecast", "run"),
    "Watch": ("console", "status", "workers", "items", "explain", "ledger"),
    "Change a job": ("budget", "pause", "resume", "stop", "admit", "note", "rename", "remove"),
    "Get results": ("export", "review", "audit", "report"),
    "Find people": ("market", "prolific"),
    "Use votes collected elsewhere": ("aggregate", "replay"),
    "Look after the state folder": ("doctor", "backup", "restore"),
}


class _Commands(click.Group):
    """Imports a subcommand only when it is called, and turns expected errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = {
            name: command for name in self.list_commands(ctx) if (command := self.get_command(ctx, name))
        }
        width = max(map(len, commands))
        placed = {name for names in _SECTIONS.values() for name in names}
        for title, names in (*_SECTIONS.items(), ("Other", sorted(commands.keys() - placed))):
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), commands[name].get_short_help_str(200))
                        for name in names
                        if name in commands
                    ]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except (TurkseqError, OSError, sqlite3.DatabaseError) as error:
            cause = explain(error) if isinstance(error, sqlite3.DatabaseError) else str(error)
            failure = click.ClickException("\n".join(map(printable, cause.splitlines())))
            failure.exit_code = 2 if isinstance(error, InputError) else 1  # type: ignore[misc, unused-ignore]
            raise failure from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="turkseq")
@click.option("--home", metavar="DIR", help="The state folder. Also TURKSEQ_HOME.")
def main(home: str | None) -> None:
    """Get a data set labelled by a crowd, buying each label only where it is worth its price.

    \b
    Example:
      turkseq demo
    """
    # Both must be set before the libraries load. Arrow's own allocator holds on to memory, and the engine's
    # matrices are too small to gain from a pool of threads.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    configure_logs("error")
