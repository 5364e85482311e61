"""`atlas completion`."""

import click
from click.shell_completion import get_completion_class

from atlasd.cli.main import COMPLETION_VARIABLE
from atlasd.cli.options import examples
from atlasd.cli.output import say


@click.command(
    epilog=examples(
        'eval "$(atlas completion bash)"    # in ~/.bashrc; likewise for zsh',
        "atlas completion fish > ~/.config/fish/completions/atlas.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes Atlas's commands and options in your shell."""
    completer = get_completion_class(shell)
    assert completer is not None
    say(completer(ctx.find_root().command, {}, "atlas", COMPLETION_VARIABLE).source())
