"""`atlas g`. Each verb has a module in `atlasd.cli.g`, imported only when it is called."""

import importlib

import click

from atlasd.cli.main import completed
from atlasd.cli.options import examples
from atlasd.cli.output import Styled, say
from atlasd.palette.verbs import VERBS, meaning_of


class _Palette(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        return completed(importlib.import_module(f"atlasd.cli.g.{cmd_name}").command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        verb, is_guess = meaning_of(args[0])
        if is_guess:
            say(Styled(f"Taking {args[0]!r} for {verb}.", "faint"), err=True)
        return super().resolve_command(ctx, [verb, *args[1:]])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args in ([], ["--json"]) and not ctx.resilient_parsing:
            args = ["status", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_Palette, epilog=examples("atlas g", 'atlas g commit -am "Round the total"'))
def command() -> None:
    """Everyday git, with landmines, tiers and checks before a commit. Alone, it is `status`.

    A verb may be shortened (st, d, l, ci, br). A misspelt one is guessed only if it changes
    nothing.
    """
