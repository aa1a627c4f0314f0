import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the script that completes commands and options in your shell.

    For zsh, append it to ~/.zshrc; for fish, write ~/.config/fish/completions/turkseq.fish.

    \b
    Example:
      turkseq completion bash >> ~/.bashrc
    """
    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    click.echo(completer(root, {}, "turkseq", "_TURKSEQ_COMPLETE").source())
