"""`atlas do`."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from atlas_miners.codemods.codemod import Codemod, RejectedError
from atlas_miners.codemods.states import Status
from atlas_miners.codemods.sweep import FilePlan, Source, Sources, plan, plan_file
from atlas_store.errors import AtlasError, Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.codemod_text import (
    ask_about_kind,
    how_many,
    show_left,
    show_site,
    sites_in,
    warn_of_unread,
)
from atlasd.cli.options import config_for, examples, json_option, yes_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.codemods.shelf import Shelved, shelved

_SITES_PREVIEWED = 20


class _MayNotRunError(AtlasError):
    exit_code = Exit.FAILED


@click.command(
    "do",
    epilog=examples(
        "atlas do plain-asserts",
        "atlas do plain-asserts tests/ --yes",
        "atlas do plain-asserts --check",
    ),
)
@click.argument("name")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--check", is_flag=True, help="List the matches, and exit 1 if there are any.")
@click.option("--dry-run", is_flag=True, help="Show every match, and change nothing.")
@click.option(
    "--by-tier", is_flag=True, help="For agents: apply it at T2 and up, and save a patch elsewhere."
)
@yes_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    name: str,
    paths: tuple[str, ...],
    check: bool,
    dry_run: bool,
    by_tier: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Run a codemod: preview it, confirm all or match by match, and apply it all or nothing.

    `atlas undo` takes it back. A codemod that was edited, or came with the clone, first passes
    the gate.
    """
    repo, only_reads = Repo.discover(), check or dry_run
    config, found = config_for(repo, "index", "projects"), shelved(repo, name)
    if by_tier and not only_reads:
        _offer(found, Sources(repo, config, [_existing(repo, path) for path in paths]), as_json)
        return
    with showing_progress() as progress:
        codemod = _cleared(found, Sources(repo, config, progress=progress), only_reads, yes)
        sources = Sources(repo, config, [_existing(repo, path) for path in paths], progress)
        plans = plan(codemod, sources)
    warn_of_unread(sources)
    turn = None
    if not only_reads and sites_in(plans):
        plans = plans if yes else _confirmed(codemod, plans, sources)
        turn = _apply(name, plans, sources) if sites_in(plans) else None
    if as_json:
        print_json(_plans_json(name, plans, sources, turn))
    elif check:
        _show_check(codemod, plans)
    elif dry_run:
        _preview(codemod, plans, None)
        say("\nNothing was changed.")
    else:
        _show_done(name, plans, turn)
    ctx.exit(Exit.FAILED if check and plans else Exit.OK)


def _existing(repo: Repo, typed: str) -> str:
    path = repo.relative(typed)
    if not (repo.root / path).exists():
        raise UsageError(f"There is no {typed}.", "Name a file or folder of the repository.")
    return path


def _cleared(found: Shelved, sources: Sources, only_reads: bool, yes: bool) -> Codemod:
    """The codemod, once it may run. To be only read, it need not be reviewed."""
    name, state = found.codemod.name, found.state
    if state.status is Status.ACTIVE:
        return found.codemod
    if state.status is Status.SUSPENDED and not only_reads:
        cause = f"{name} is suspended: {state.reason}."
        raise _MayNotRunError(cause, f"Review it with `atlas compile review {name}`.")
    from atlas_miners.codemods.gate import check_examples
    from atlasd.codemods.compiling import review_again

    if only_reads:
        try:
            check_examples(found.codemod)
        except RejectedError as error:
            raise _rejected(name, str(error)) from None
        return found.codemod
    say(f"{name} must pass the gate first: {state.reason}.", err=True)
    outcome = review_again(found, sources, partial(ask_about_kind, yes=yes))
    if outcome.passed is None:
        raise _rejected(name, outcome.state.reason)
    return outcome.passed.codemod


def _rejected(name: str, reason: str) -> AtlasError:
    fix = f"Mend its file, then run `atlas compile review {name}`."
    return _MayNotRunError(f"{name} does not pass the gate: {reason}.", fix)


def _preview(
    codemod: Codemod, plans: Sequence[FilePlan], limit: int | None, *, err: bool = False
) -> None:
    sites = sites_in(plans)
    say(Styled(codemod.name, "strong"), f" would rewrite {how_many(sites)}\n", err=err)
    for path, site in sites[:limit]:
        show_site(path, site, err=err)
    if limit and len(sites) > limit:
        say(f"  and {len(sites) - limit:,} more, which --dry-run shows", err=err)
    lines = [line for each in plans for line in each.imports]
    for line in dict.fromkeys(lines):
        say(f"  {line}", Styled(f"  in {counted(lines.count(line), 'file')}", "faint"), err=err)
    if not err:
        show_left(plans)


def _confirmed(codemod: Codemod, plans: Sequence[FilePlan], sources: Sources) -> list[FilePlan]:
    """The plans with only the matches that the user wants."""
    _preview(codemod, plans, _SITES_PREVIEWED, err=True)
    if not sys.stdin.isatty():
        raise UsageError("There is no terminal in which to confirm.", "Pass --yes, or --dry-run.")
    answer = _ask("\nRewrite [a]ll, [e]ach that you confirm, or [n]one?", "aen")
    if answer != "e":
        return list(plans) if answer == "a" else []
    chosen = []
    for each in plans:
        declined = set()
        for path, site in sites_in([each]):
            if answer not in "aq":
                show_site(path, site, err=True)
                answer = _ask("[y]es, [n]o, [a]ll the rest, or [q]uit with those so far?", "ynaq")
            if answer in "nq":
                declined.add(site.start)
        source = Source(each.path, sources.paths[each.path], each.before)
        chosen.append(plan_file(codemod, source, declined) if declined else each)
    return [each for each in chosen if each]


def _ask(question: str, letters: str) -> str:
    choice = click.Choice(list(letters), case_sensitive=False)
    return str(click.prompt(question, type=choice, show_choices=False, prompt_suffix=" ", err=True))


def _apply(name: str, plans: Sequence[FilePlan], sources: Sources) -> str:
    from atlasd.codemods.applying import apply_confirmed
    from atlasd.edits import Mode, Permission, Workspace

    permission = Permission(Mode.MANUAL, None)
    workspace = Workspace(sources.repo, sources.config, permission, f"atlas do {name}")
    apply_confirmed(workspace, name, plans)
    return workspace.turn


def _offer(found: Shelved, sources: Sources, as_json: bool) -> None:
    from atlasd.codemods.offering import offer_unattended

    done = offer_unattended(found, sources)
    warn_of_unread(sources)
    if as_json:
        paths = {"written": done.applied, "proposed": done.withheld, "patches": done.patches}
        print_json({"name": found.codemod.name, "applied": bool(done.applied), **paths})
    else:
        say(done.text)


def _show_done(name: str, plans: Sequence[FilePlan], turn: str | None) -> None:
    if turn:
        say(Styled("DONE", "good"), f"  {name} rewrote {how_many(sites_in(plans))}")
    else:
        say(Styled("UNCHANGED", "strong"), f"  {name} rewrote nothing")
    show_left(plans)
    if turn:
        say("\nSee it with `git diff`, or take it back with `atlas undo`.")


def _show_check(codemod: Codemod, plans: Sequence[FilePlan]) -> None:
    sites = [(each.path, site) for each in plans for site in each.sites]
    if not sites:
        say(Styled("CLEAN", "good"), f"  {codemod.name} has no match")
        return
    say(Styled("MATCHES", "bad"), f"  {codemod.name} has {how_many(sites)}: {codemod.message}\n")
    for path, site in sites:
        first = site.before.strip().partition("\n")[0]
        say(f"{path}:{site.line}: {first}")
    say(f"\nRewrite them with `atlas do {codemod.name}`.")


def _plans_json(
    name: str, plans: Sequence[FilePlan], sources: Sources, turn: str | None
) -> dict[str, Any]:
    matches = [
        {"path": p.path, "line": s.line, "before": s.before, "after": s.after, "left": s.problem}
        for p in plans
        for s in p.sites
    ]
    skipped = [{"path": path, "reason": reason} for path, reason in sources.unread.items()]
    return {
        "name": name,
        "applied": bool(turn),
        "turn": turn,
        "matches": matches,
        "skipped": skipped,
    }
