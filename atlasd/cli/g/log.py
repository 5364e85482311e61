"""`atlas g log`."""

import click

from atlas_store.repo import Repo
from atlasd.cli.g.showing import fitted, paged
from atlasd.cli.options import examples, json_option, limit_option
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.palette.log import Entry, read_log

_AUTHOR_WIDTH = 18
_WIDTH_BEFORE_MARKS = 46


@click.command("log", epilog=examples("atlas g log", "atlas g log main..HEAD src/cart.py"))
@click.argument("words", metavar="[REV|PATH]...", nargs=-1)
@limit_option("commits", 20)
@click.option("--author", metavar="TEXT", help="Only commits whose author holds this text.")
@click.option("--grep", metavar="TEXT", help="Only commits whose message holds this text.")
@json_option
def command(
    words: tuple[str, ...], limit: int, author: str | None, grep: str | None, as_json: bool
) -> None:
    """List commits with their receipts, and mark those not pushed.

    One file is followed through its renames.
    """
    repo = Repo.discover()
    texts = [f"--{name}={text}" for name, text in (("author", author), ("grep", grep)) if text]
    entries = read_log(repo, words, limit, ["--fixed-strings", "--regexp-ignore-case", *texts])
    if as_json:
        print_json({"commits": entries})
        return
    rows = _rows(entries)
    with paged(len(rows)):
        table(rows, indent="")
    if not entries:
        say("No commit matches." if repo.head() else "There is no commit yet.")
    if len(entries) < limit and repo.is_shallow:
        say(Styled("This clone is shallow, so older commits are missing.", "faint"))


def _rows(entries: list[Entry]) -> list[list[Text]]:
    marks = [_marks(entry) for entry in entries]
    used = _WIDTH_BEFORE_MARKS + max((len(each.text) for each in marks), default=0)
    return [
        [
            Styled(entry.commit[:10], "faint"),
            entry.date[:10],
            entry.author[:_AUTHOR_WIDTH],
            *([mark] if used > _WIDTH_BEFORE_MARKS else []),
            fitted(entry.subject, used),
        ]
        for entry, mark in zip(entries, marks, strict=True)
    ]


def _marks(entry: Entry) -> Styled:
    words = [
        "unpushed" if entry.pushed is False else "",
        f"receipt {entry.receipt}" if entry.receipt else "",
        "oracle-weak" if entry.oracle_weak else "",
    ]
    is_doubtful = entry.oracle_weak or entry.receipt not in (None, "passed")
    return Styled(", ".join(filter(None, words)), "warn" if is_doubtful else "added")
