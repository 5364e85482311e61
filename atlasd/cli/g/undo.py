"""`atlas g undo`."""

import click

from atlas_store.repo import Repo
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say, warn
from atlasd.palette.undo import Kind, undo

_OUTCOMES = {
    Kind.COMMIT: "Its changes are staged, and no file was touched.",
    Kind.FIRST: "It was the first commit. Its files are staged, and none was touched.",
    Kind.AMEND: "It was an amend. The commit is as it was before, and what you added is staged.",
    Kind.MERGE: "It was a merge, which is open again. `git merge --abort` drops it.",
}


@click.command("undo", epilog=examples("atlas g undo"))
@click.option("--force", is_flag=True, help="Also if the commit has been pushed.")
@json_option
def command(force: bool, as_json: bool) -> None:
    """Take back the last commit, and keep its changes staged."""
    undone = undo(Repo.discover(), even_if_pushed=force)
    if undone.pushed_to:
        warn(f"{undone.pushed_to} still has it, and will refuse a plain `git push` of this branch.")
    if as_json:
        print_json(undone)
        return
    short = undone.commit[:10]
    say(Styled("UNDONE", "good"), f"  {short}  {undone.subject}")
    say(_OUTCOMES[undone.kind])
    leave = "git merge --quit && " if undone.kind is Kind.MERGE else ""
    say(f"To have it back, with its message: `{leave}git reset --soft {short}`")
