"""`atlas compile`."""

from functools import partial
from typing import Any

import click

from atlas_miners.codemods.learning import edits_among
from atlas_miners.codemods.revisions import commit_revisions, worktree_revisions
from atlas_miners.codemods.rule_file import FOLDER, path_of
from atlas_miners.codemods.states import Status
from atlas_miners.codemods.sweep import Sources
from atlas_store.errors import Exit, UsageError
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlas_store.words import a_few, counted
from atlasd.cli.codemod_bundles import export, import_
from atlasd.cli.codemod_memory import compile_now, reviewer_for, show_spending, status_word
from atlasd.cli.codemod_text import ask_about_kind, how_many, sites_in, warn_of_unread
from atlasd.cli.options import config_for, confirm, examples, json_option, yes_option
from atlasd.cli.output import print_json, say, table
from atlasd.cli.progress import showing_progress
from atlasd.codemods.advisers import Advisers
from atlasd.codemods.compiling import Outcome, compile_edits, review_again
from atlasd.codemods.shelf import shelved


@click.group(
    "compile",
    invoke_without_command=True,
    epilog=examples(
        "atlas compile --from-worktree --name plain-asserts",
        "atlas compile --from-commit HEAD~2",
        "atlas compile",
    ),
)
@click.option("--from-worktree", is_flag=True, help="Learn from the uncommitted edits.")
@click.option("--from-commit", metavar="REV", help="Learn from the edits of a commit.")
@click.option("--name", metavar="NAME", help="What to call it.  [default: from its words]")
@yes_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    from_worktree: bool,
    from_commit: str | None,
    name: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Turn an edit that was made three times into a codemod, which `atlas do` runs.

    You review each kind of further match; --yes accepts them all. Exits 1 if the edits are
    rejected. With no option, it learns from the edits that were recorded, as the nightly job does,
    and lists the codemods.
    """
    if ctx.invoked_subcommand:
        return
    repo, learns = Repo.discover(), from_worktree + (from_commit is not None)
    if learns > 1 or (name is not None and not learns):
        raise UsageError(
            "A codemod is learned from one set of edits.",
            "Pass either --from-worktree or --from-commit REV.",
        )
    if not learns:
        compile_now(repo, as_json)
        return
    if name is not None and path_of(repo, name).exists():
        replaces = confirm(f"There is a codemod {name} already. Replace it?", yes=yes)
        if not replaces:
            raise UsageError(f"{name} was left as it is.", "Choose another --name.")
    config = config_for(repo, "index", "projects", "codemods", "roles")
    advisers = Advisers.of(repo, config)
    limit = int(config["index"]["max_file_bytes"])
    if from_commit is None:
        revisions = worktree_revisions(repo, limit)
    else:
        revisions = commit_revisions(repo, from_commit, limit)
    with showing_progress() as progress:
        sources = Sources(repo, config, progress=progress)
        edits = edits_among(revisions, progress)
        outcome = compile_edits(name, edits, sources, reviewer_for(advisers, yes), advisers.propose)
    show_spending(advisers)
    warn_of_unread(sources)
    ctx.exit(show_outcome(outcome, as_json))


command.add_command(export)
command.add_command(import_)


@command.command(epilog=examples("atlas compile review plain-asserts"))
@click.argument("name")
@yes_option
@json_option
@click.pass_context
def review(ctx: click.Context, name: str, yes: bool, as_json: bool) -> None:
    """Take a waiting, suspended or edited codemod through the gate again."""
    repo = Repo.discover()
    with showing_progress() as progress:
        sources = Sources(repo, config_for(repo, "index", "projects"), progress=progress)
        outcome = review_again(shelved(repo, name), sources, partial(ask_about_kind, yes=yes))
    warn_of_unread(sources)
    ctx.exit(show_outcome(outcome, as_json))


def show_outcome(outcome: Outcome, as_json: bool) -> Exit:
    """Print what the gate decided, and return the exit code for it."""
    state = outcome.state
    if as_json:
        print_json(_outcome_json(outcome))
    else:
        say(status_word(state.status), f"  {state.name}: {state.reason}")
        _show_evidence(outcome)
    return Exit.OK if state.status is Status.ACTIVE else Exit.FAILED


def _file(name: str) -> str:
    return f"{PROJECT_FOLDER}/{FOLDER}/{name}.yaml"


def _show_evidence(outcome: Outcome) -> None:
    passed, learned, name = outcome.passed, outcome.learned, outcome.state.name
    if passed is None:
        return
    say(f"\n  {passed.codemod.message}\n" if passed.codemod.message else "")
    rows = [["imports", each] for each in passed.codemod.imports.values()]
    for kind, is_right in passed.kinds:
        rows.append(["accepted" if is_right else "refused", f"{kind.count:,} {kind.words}"])
    rows += [["checks", each] for each in passed.checks or ["none was run"]]
    if learned and learned.respaced:
        places = a_few([edit.place for edit in learned.respaced])
        rows.append(["not replayed", f"{places}: the same edit, laid out otherwise"])
    if learned and learned.unrelated:
        other = counted(len(learned.unrelated), "other edit")
        rows.append(["ignored", f"{other}: {a_few(learned.unrelated)}"])
    table([*rows, ["file", _file(name)]])
    if sites := sites_in(passed.plans):
        say(f"\n`atlas do {name}` would rewrite {how_many(sites)}.")
    else:
        say(f"\nNothing is left to rewrite. `atlas do {name} --check` keeps it so.")


def _outcome_json(outcome: Outcome) -> dict[str, Any]:
    state, passed, learned = outcome.state, outcome.passed, outcome.learned
    kinds = passed.kinds if passed else ()
    return {
        "name": state.name,
        "status": state.status,
        "reason": state.reason,
        "path": _file(state.name) if passed else None,
        "message": passed.codemod.message if passed else None,
        "matches": len(sites_in(passed.plans)) if passed else 0,
        "kinds": [{"kind": k.words, "matches": k.count, "accepted": ok} for k, ok in kinds],
        "checks": passed.checks if passed else [],
        "exemplars": [edit.place for edit in learned.exemplars] if learned else [],
        "ignored": [*(e.place for e in learned.respaced), *learned.unrelated] if learned else [],
    }
