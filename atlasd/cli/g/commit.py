"""`atlas g commit`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from atlas_miners.sentinel import Subject
from atlas_store.config import Config
from atlas_store.errors import Exit, UsageError
from atlas_store.operation import operation_in_progress
from atlas_store.repo import Repo
from atlasd import careful_text
from atlasd.cli.g.review_text import review_json, show_review
from atlasd.cli.options import config_for, confirm, examples, json_option, yes_option
from atlasd.cli.output import Styled, print_json, say, warn
from atlasd.cli.progress import showing_progress
from atlasd.cli.receipt_text import show_receipt
from atlasd.palette.commit import commit, prove
from atlasd.palette.draft import drafted
from atlasd.palette.review import Review, review
from atlasd.palette.slips import Kind

_GIT_OPTIONS = (
    ("--message -m", "TEXT", "The message. Without one, git opens your editor."),
    ("--file -F", "FILE", "Read the message from a file."),
    ("--reuse-message -C", "REV", "Take the message and the author of a commit."),
    ("--fixup", "REV", "Make a commit for `git rebase --autosquash`."),
    ("--all -a", None, "Take every change to a tracked file."),
    ("--amend", None, "Add to the last commit."),
    ("--edit -e", None, "Open the editor even with a message."),
    ("--no-edit", None, "Keep the message that there is."),
    ("--verbose -v", None, "Show the patch in the editor."),
    ("--signoff -s", None, "Add a Signed-off-by trailer."),
    ("--trailer", "TEXT", "Add a trailer."),
    ("--gpg-sign -S", None, "Sign, if git's config does not say so already."),
    ("--no-gpg-sign", None, "Do not sign."),
    ("--author", "NAME", "Name another author."),
    ("--date", "DATE", "Set the author's date."),
    ("--allow-empty", None, "Commit although nothing has changed."),
    ("--no-verify -n", None, "Skip git's hooks and the Sentinel's block, but not careful mode."),
)
"""They are handed to git as they are. One that picks content in another way cannot be here."""


@click.command(
    "commit",
    params=[
        click.Option(names.split(), multiple=True, metavar=value, help=text)
        if value
        else click.Option(names.split(), is_flag=True, help=text)
        for names, value, text in _GIT_OPTIONS
    ],
    epilog=examples('atlas g commit -m "Round the total"', "atlas g commit --prove src/cart.py"),
)
@click.argument("words", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--prove", "proving", is_flag=True, help="First make a receipt for this commit.")
@click.option(
    "--no-polygraph", is_flag=True, help="Go past careful mode, and leave an oracle-weak note."
)
@click.option("--dry-run", is_flag=True, help="Check, and commit nothing.")
@yes_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    /,
    words: tuple[str, ...],
    proving: bool,
    no_polygraph: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **for_git: Any,
) -> None:
    """Check the change, then run your own `git commit`.

    It runs the Sentinel and careful mode, and warns of conflict markers, likely secrets, huge
    files and a usual companion file that is left out. Exits 1 if the commit is stopped.
    """
    _check_options(words, for_git)
    repo = Repo.discover()
    config = config_for(repo, "careful", "sentinel")
    paths = [repo.relative(word) for word in words]
    made = None
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        with drafted(repo, paths, everything=for_git["all"]) as index:
            subject = _subject(repo, index, for_git)
            reviewed = _review(subject, config, index, proving=proving)
        _require_change(repo, reviewed, for_git)
        show_review(reviewed)
        stops = list(_stops(reviewed, config, no_polygraph, for_git["no_verify"]))
        if stops:
            say(Styled("BLOCKED", "bad"), "  nothing was committed\n", "\n".join(stops))
        elif dry_run:
            say(Styled("READY", "good"), "  nothing would stop this commit")
        elif _goes_ahead(reviewed, yes=yes):
            stdout = sys.stderr.fileno() if as_json else None
            made = commit(repo, reviewed, list(_git_words(for_git)), paths, stdout)
        if made:
            _show_afterwards(repo, reviewed, made)
    if as_json:
        print_json({"commit": made, "blocked": bool(stops), **review_json(reviewed)})
    ctx.exit(Exit.OK if made or (dry_run and not stops) else Exit.FAILED)


def _check_options(words: Sequence[str], for_git: Mapping[str, Any]) -> None:
    if words and for_git["all"]:
        raise click.UsageError("Pass --all or paths, not both.")
    # With it git leaves out what is staged, so the checks would be of another change.
    if any(target.startswith("reword:") for target in for_git["fixup"]):
        raise UsageError("A reword has no change to check.", "Use `git commit --fixup=reword:REV`.")


def _subject(repo: Repo, index: Path, for_git: Mapping[str, Any]) -> Subject:
    author = for_git["author"][-1] if for_git["author"] else None
    return Subject.staged(repo, index).told(author, "\n\n".join(for_git["message"]))


def _review(subject: Subject, config: Config, index: Path, *, proving: bool) -> Review:
    with showing_progress() as progress:
        reviewed = review(subject, config, progress)
        if not proving or not reviewed.change.files:
            return reviewed
        record = prove(subject.repo, index, progress)
    show_receipt(record.receipt)
    with showing_progress() as progress:
        return review(subject, config, progress)


def _require_change(repo: Repo, reviewed: Review, for_git: Mapping[str, Any]) -> None:
    may_be_empty = for_git["amend"] or for_git["allow_empty"] or for_git["fixup"]
    if not (reviewed.change.files or may_be_empty or operation_in_progress(repo) == "merge"):
        fix = "Stage a change with `git add`, name its path, or pass -a for every tracked file."
        raise UsageError("There is nothing to commit.", fix)


def _stops(reviewed: Review, config: Config, no_polygraph: bool, no_verify: bool) -> Iterator[str]:
    """For each thing that stops the commit, the way on."""
    if reviewed.reversals and config["sentinel"]["block"] and not no_verify:
        yield "Policy forbids a reversal. If it is meant, use `git revert` or pass --no-verify."
    if reviewed.unproved and not no_polygraph:
        yield careful_text.next_step(reviewed.unproved)
        yield "Or pass --no-polygraph, which leaves an oracle-weak note in the ledger."


def _goes_ahead(reviewed: Review, *, yes: bool) -> bool:
    """A warning stops no script. A person is asked, unless it is only a companion."""
    is_grave = any(slip.kind is not Kind.COMPANION for slip in reviewed.slips)
    if not (is_grave or reviewed.reversals or reviewed.failed_claims) or not sys.stdin.isatty():
        return True
    return confirm("Commit anyway?", yes=yes)


def _git_words(for_git: Mapping[str, Any]) -> Iterator[str]:
    for name, given in for_git.items():
        option = f"--{name.replace('_', '-')}"
        if isinstance(given, tuple):
            yield from (f"{option}={value}" for value in given)
        elif given:
            yield option


def _show_afterwards(repo: Repo, reviewed: Review, made: str) -> None:
    if repo.tree_of(made) != reviewed.change.tree:
        warn("the commit is not quite what was checked, as when a hook reformats files.")
    if reviewed.unproved:
        say(f"Noted as oracle-weak. `atlas receipts --commit {made[:10]}` can still prove it.")
    if reviewed.slips or reviewed.reversals:
        say("If a warning above is right, `atlas g undo` takes the commit back.")
