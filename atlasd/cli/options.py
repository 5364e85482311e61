"""The options and habits that commands share."""

import math
import re
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any, TypeVar

import click

from atlas_store.config import Base, Config, load_config
from atlas_store.config.keys import format_key
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlasd.cli.output import warn

_KEYS_NAMED = 3
_MAX_LIMIT = 1_000_000
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
_Command = TypeVar("_Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Answer yes to every question.")
base_option = click.option(
    "--base",
    metavar="REV",
    help="Where the change starts.  [default: HEAD, or HEAD~1 if the tree is clean]",
)
python_option = click.option(
    "--python", metavar="PATH", help="The interpreter that runs the project's tests."
)


def limit_option(
    nouns: str, default: int | None = None, *, unset: str = "all", most: int = _MAX_LIMIT
) -> Callable[[_Command], _Command]:
    """`--limit`, which cuts a list of `nouns`. `unset` words the default if that is no number."""
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(1, most),
        default=default,
        show_default=bool(default) or unset,
        metavar="N",
        help=f"At most so many {nouns}.",
    )


def out_option(text: str, *, required: bool = False) -> Callable[[_Command], _Command]:
    """`--out`, the file that a command writes with `write_out`."""
    return click.option("--out", "-o", type=FILE, required=required, metavar="FILE", help=text)


def confirm_overwrite(out: Path, *, yes: bool) -> None:
    """Stop, unless `out` is new or the user agrees to lose it."""
    if out.exists() and not confirm(f"Overwrite {out}?", yes=yes):
        raise click.Abort


def write_out(out: Path, content: str | bytes, *, yes: bool) -> None:
    """Write the file of `--out`, and ask first if it exists."""
    confirm_overwrite(out, yes=yes)
    write_atomically(out, content.encode() if isinstance(content, str) else content)


def since_option(text: str) -> Callable[[_Command], _Command]:
    """`--since`: a time in the past, where a day counts from its start in UTC."""

    def parse(ctx: click.Context, param: click.Parameter, given: str | None) -> datetime | None:
        if given is None:
            return None
        # East of Greenwich, today may not yet have begun in UTC.
        if (moment := _moment(given, time.min)) > datetime.now(UTC) + timedelta(hours=14):
            raise click.BadParameter(f"{given} is in the future.")
        return max(moment, _EARLIEST)

    return click.option("--since", metavar="DATE", callback=parse, help=text)


def as_of_option(text: str) -> Callable[[_Command], _Command]:
    """`--as-of`: a time, where a day counts up to its end in UTC."""

    def parse(ctx: click.Context, param: click.Parameter, given: str | None) -> datetime | None:
        return None if given is None else _moment(given, time.max)

    return click.option("--as-of", metavar="DATE", callback=parse, help=text)


def _moment(text: str, on_a_day: time) -> datetime:
    if days := re.fullmatch(r"([0-9]{1,5})d", text := text.strip().lower()):
        return datetime.now(UTC) - timedelta(days=int(days[1]))
    try:
        if len(text) <= len("YYYY-MM-DD"):
            return datetime.combine(date.fromisoformat(text), on_a_day, UTC)
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        forms = "2026-03-31, as 2026-03-31T09:00+01:00, or as 30d for 30 days ago"
        raise click.BadParameter(f"{text!r} is not a date. Write it as {forms}.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class PathsOrSubcommand(click.Group):
    """Takes paths, unless the first word that is no option names a subcommand."""

    allow_interspersed_args = True

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        options = [each for each in self.params if isinstance(each, click.Option)]
        take_values = {name for each in options if not each.is_flag for name in each.opts}
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] != "--":
            at += 2 if args[at] in take_values else 1
        if at < len(args) and (subcommand := self.commands.get(args[at])):
            name, rest = f"{info_name} {args[at]}", [*args[:at], *args[at + 1 :]]
            return subcommand.make_context(name, rest, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


def finite(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    """The callback of a cap: a range lets `nan` and `inf` through."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is no cap.")
    return value


def refuse_options(ctx: click.Context) -> None:
    """An option before a subcommand would be dropped without a word."""
    for param in ctx.command.params:
        if ctx.get_parameter_source(str(param.name)) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"Put {param.opts[0]} after `{ctx.invoked_subcommand}`.")


def examples(*lines: str) -> str:
    """The epilog of a command's help."""
    heading = "Examples" if len(lines) > 1 else "Example"
    return f"\b\n{heading}:\n" + "\n".join(f"  {line}" for line in lines)


def repo_if_any() -> Repo | None:
    """The present worktree, for a command that also works outside one."""
    try:
        return Repo.discover()
    except UsageError:
        return None


def config_for(repo: Repo, *sections: str, base: Base | None = None) -> Config:
    """The config, with a warning if the sections that a command reads wait for approval."""
    config = load_config(repo, base)
    waiting = [format_key(each.key) for each in config.withheld if each.key[0] in sections]
    if waiting:
        more = f" and {len(waiting) - _KEYS_NAMED} more" if len(waiting) > _KEYS_NAMED else ""
        warn(
            f"ignoring {', '.join(waiting[:_KEYS_NAMED])}{more} from .atlas/, which you have not "
            "approved. Review with `atlas approve`."
        )
    return config


def confirm(question: str, *, yes: bool, default: bool = False, flags: str = "--yes") -> bool:
    """Ask the user, unless `--yes` has answered. With no terminal, refuse and name `flags`."""
    if yes:
        return True
    if not sys.stdin.isatty():
        raise UsageError(f"There is no terminal in which to ask: {question}", f"Pass {flags}.")
    return click.confirm(question, default=default, err=True)
